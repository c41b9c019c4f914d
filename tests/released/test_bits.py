"""Where the arithmetic is the same, each release's games are played to the last bit."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("file", sorted(HERE.glob("*/bits.json")), ids=lambda f: f.parent.name)
def test_every_choice_and_pose_is_the_same_to_the_last_bit(file):
    if "X86_V3" not in np.show_config("dicts")["SIMD Extensions"].get("found", ()):
        pytest.skip("the stored poses need a processor with AVX2")
    stored = json.loads(file.read_text())
    found = json.loads(subprocess.check_output([sys.executable, HERE / "bits.py", file]))
    if found["arithmetic"] != stored["arithmetic"]:
        pytest.skip("the libraries here round otherwise than those that stored the poses")
    assert found["games"] == stored["games"]
