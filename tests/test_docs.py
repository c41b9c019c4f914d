"""The docs' tables match the code, their examples run, and their links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import teeter
from teeter.experiments import reference

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


TEN_LINES = examples(ROOT / "README.md")[0]


def test_generated_tables_are_current():
    stale = [p.name for p, text in reference.pages(ROOT / "docs").items() if p.read_text() != text]
    assert not stale, "run make docs"


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        if example != TEN_LINES:
            exec(example, {"__name__": "example"})


def test_the_readmes_ten_lines_train_evaluate_and_record_as_a_script(tmp_path):
    """With a user's own settings for threads, and no guard around the script."""
    (tmp_path / "mine.py").write_text(TEN_LINES)
    plain = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    done = subprocess.run(
        [sys.executable, "mine.py"], cwd=tmp_path, env=plain, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert len([line for line in TEN_LINES.splitlines() if line]) <= 10
    assert "20 games of teeter/agnej" in done.stdout
    assert (tmp_path / "runs/mine/game.mp4").stat().st_size > 10_000


def test_the_site_has_every_public_name_and_no_broken_link_but_those_planted(tmp_path):
    """One build of a copy shows both that the links hold, and that a broken one would fail it."""
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "build", "runs", "released")
    shutil.copytree(ROOT, tmp_path, symlinks=True, ignore=unwanted, dirs_exist_ok=True)
    planted = ("gone.md", "jenga.md#gone", "../examples/gone.py")
    with (tmp_path / "docs/glossary.md").open("a") as page:
        page.writelines(f"\n[a]({link})\n" for link in planted)
    done = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build"], cwd=tmp_path, capture_output=True, text=True
    )
    warnings = [line for line in done.stderr.splitlines() if line.startswith("WARNING")]
    assert ["gone" in line for line in warnings] == [True] * len(planted), done.stderr
    assert done.returncode == 1
    index = json.loads((tmp_path / "build/site/search/search_index.json").read_text("utf-8"))
    found = {entry["location"] for entry in index["docs"]}
    names = {*teeter.__all__, "agents.load"} - {"agents"}
    assert {f"reference.html#teeter.{name}" for name in names} <= found


def test_the_citation_names_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_example_game_passes_the_generic_tests_with_a_folder_and_a_line(tmp_path):
    """It is added to a copy of the project, just as the page says."""
    page = ROOT / "docs" / "adding_a_game.md"
    for part in ("agents", "configs", "envs", "experiments", "src", "tests"):
        shutil.copytree(ROOT / part, tmp_path / part, symlinks=True)
    (tmp_path / "tests/test_kit.py").unlink()  # It reads the docs, which are not copied.
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path)
    (folder := tmp_path / "envs/games/pile").mkdir()
    (folder / "__init__.py").touch()
    (folder / "spec.py").write_text(examples(page)[0])
    [line] = re.findall(r"```text\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    registry = tmp_path / "envs/core/registry.py"
    registry.write_text(registry.read_text().replace("SPECS = {\n", "SPECS = {\n" + line))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", "[pile and not browser", "tests"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "src")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 30
