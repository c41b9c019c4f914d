import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
RANGES = {
    each.name: each.specifier for each in map(Requirement, PROJECT["project"]["dependencies"])
}


@pytest.mark.parametrize("package", ["numba", "sb3-contrib", "tensorboard"])
def test_a_package_whose_private_names_are_used_is_held_to_the_series_that_is_tested(package):
    tested = Version(metadata.version(package))
    allowed = [f"{tested.major}.{tested.minor + n}" in RANGES[package] for n in (-1, 0, 1)]
    assert allowed == [False, True, False]
