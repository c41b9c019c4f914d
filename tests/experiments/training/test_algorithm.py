"""The loop takes an algorithm that it has never heard of."""

import numpy as np
import pytest
from toy_algorithm import CAPACITY
from training_runs import run

from teeter.experiments.training.algorithm import ALGORITHMS

KEYS = {"algorithm": "toy", "games_per_update": 2, "updates_per_checkpoint": 1, "width": 8}


def test_an_algorithm_with_a_replay_buffer_is_one_file_and_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "toy", "toy_algorithm:Replaying")
    whole, pieces, heard = tmp_path / "whole", tmp_path / "pieces", []
    run(whole, "agnej", {"blocks": 4}, steps=150, callback=heard.append, **KEYS)
    held = [update.figures["train/buffer"] for update in heard]
    assert held == np.minimum([update.steps for update in heard], CAPACITY).tolist()
    assert held[0] < CAPACITY == held[-2]

    run(pieces, "agnej", {"blocks": 4}, steps=1, **KEYS)
    run(pieces, "agnej", {"blocks": 4}, steps=150, resume=True)
    for file in ("policy.safetensors", "state.safetensors"):
        assert (pieces / file).read_bytes() == (whole / file).read_bytes()
    assert len({file.read_bytes()[-999:] for file in whole.glob("checkpoints/*")}) > len(heard)
    with pytest.raises(ValueError, match="trained with algorithm = 'toy', not 'ppo'"):
        run(pieces, "agnej", {"blocks": 4}, resume=True, algorithm="PPO")
