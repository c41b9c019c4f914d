import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playing import variants
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import teeter
from teeter.agents.network import RowNetwork
from teeter.configs.training import resolve
from teeter.experiments.learner import even_batch
from teeter.experiments.rollouts import Collect, advantages, collect
from teeter.experiments.run_folder import RunFolder
from teeter.experiments.runner import Runner
from teeter.experiments.selfplay import train
from teeter.experiments.tournament import evaluate


def run(path, game, workers=1, minutes=None, options=None, **settings):
    config = resolve(game, None, settings, options or variants(game)[0])
    with Runner(workers) as runner:
        return train(config, RunFolder(path, config), runner, minutes)


def test_decisions_inside_a_turn_are_not_discounted():
    found = advantages([0, 0, 0, 1], [0] * 4, [0, 0, 2, 2], 0, gamma=0.9, gae_lambda=0.5)
    assert found == pytest.approx([0.45, 0.45, 1, 1])


def test_a_truncated_game_is_bootstrapped():
    assert advantages([1], [0.5], [0], 2.0, gamma=0.9, gae_lambda=0.5) == pytest.approx([2.3])


def test_the_final_reward_reaches_a_player_who_did_not_move_last():
    config = resolve("jenga", None, {"gamma": 1, "gae_lambda": 1}, {"levels": 4})
    weights = RowNetwork(teeter.make("jenga", levels=4).layout, 8).arrays()
    rollouts = [r for r in collect(Collect(config, weights, range(8))) if r.result.turns]
    assert rollouts
    for rollout in rollouts:
        returns = (rollout.advantages + rollout.values).round(6)
        first = 1 if rollout.result.winners == (0,) else -1
        assert (returns[0], returns[-1]) == (first, -first)
        assert np.count_nonzero(np.diff(returns)) == 1
        assert rollout.masks[np.arange(len(returns)), rollout.actions].all()


@given(st.integers(2, 10**6), st.integers(4, 5000))
def test_no_batch_is_left_with_one_decision(count, most):
    assert count % even_batch(count, most) != 1


def test_training_improves_a_policy(tmp_path):
    options, wins = {"levels": 5}, []
    run(tmp_path / "before", "jenga", minutes=1e-9, options=options)
    run(tmp_path / "after", "jenga", options=options, steps=1000, games_per_update=12)
    for name in ("before", "after"):
        agents = [str(tmp_path / name), "random"]
        result = evaluate(teeter.make("jenga", **options), agents, 40, 0, Runner(1))
        wins.append(result["agents"][0]["wins"]["rate"])
    assert wins[1] >= max(0.7, wins[0] + 0.1)


def test_any_number_of_workers_gives_the_same_bits(tmp_path):
    for name, workers, seed in (("one", 1, 0), ("two", 2, 0), ("other", 1, 1)):
        sizes = {"steps": 50, "games_per_update": 4, "games_per_task": workers}
        run(tmp_path / name, "jenga", workers, seed=seed, **sizes)
    one, two, other = (
        (tmp_path / name / "policy.safetensors").read_bytes() for name in ("one", "two", "other")
    )
    assert one == two != other


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_run_folder_holds_its_config_curves_and_checkpoints(game, tmp_path):
    result = run(tmp_path, game, steps=1, games_per_update=2)
    assert resolve(game, tmp_path / "config.toml", {}, {}).games_per_update == 2
    assert "mujoco" in (tmp_path / "run.json").read_text()
    [checkpoint] = (tmp_path / "checkpoints").iterdir()
    assert int(checkpoint.stem) == result["steps"] > 0
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"game/turns", "train/value_loss"} <= set(tags)
