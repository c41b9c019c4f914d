import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_runs import run

import teeter
from teeter.agents.scripted.base import RandomAgent
from teeter.configs.loading import read_resolved
from teeter.experiments.training.curves import read_curves
from teeter.experiments.training.learner import even_batch


def wins(agent, game, options, games=40):
    result = teeter.evaluate(game, [agent, "random"], games, options=options)
    return result.summary()["agents"][0]["wins"]["rate"]


@given(st.integers(2, 10**6), st.integers(4, 5000))
def test_no_batch_is_left_with_one_decision(count, most):
    assert count % even_batch(count, most) != 1


# For each game: a small variant, and the decisions in which it is learned.
LESSONS = {
    "jenga": ({"levels": 5}, 1000),
    "agnej": ({"blocks": 8}, 2000),
    "domino_tower": ({"storeys": 3, "sticks": 8}, 2000),
    "wreck_that_tower": ({"deck": {"place_1": 1}, "max_turns": 30}, 2000),
}


@pytest.mark.parametrize(
    ("game", "network"), [*((game, "rows") for game in LESSONS), ("agnej", "attention")]
)
def test_training_improves_a_policy(game, network, tmp_path):
    options, steps = LESSONS[game]
    trained = run(tmp_path, game, options, steps=steps, games_per_update=12, network=network)
    before = wins(tmp_path / "checkpoints" / f"{0:012}.safetensors", game, options)
    assert wins(trained, game, options) >= max(0.7, before + 0.1)


def test_imitation_alone_beats_random(tmp_path):
    options = {"levels": 5}
    run(
        tmp_path,
        "jenga",
        options=options,
        imitation_games=12,
        imitation_epochs=15,
        steps=1,
        games_per_update=1,
    )
    assert (
        wins(tmp_path / "checkpoints" / f"{0:012}.safetensors", "jenga", options, games=20) >= 0.85
    )


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_run_folder_holds_its_config_curves_and_checkpoints(game, tmp_path):
    measured = {"updates_per_checkpoint": 1, "baseline_games": 1}
    result = run(tmp_path, game, steps=1, games_per_update=2, **measured)
    assert read_resolved(tmp_path / "config.toml").collection.games_per_update == 2
    assert "mujoco" in (tmp_path / "run.json").read_text()
    steps = sorted(int(file.stem) for file in (tmp_path / "checkpoints").iterdir())
    assert steps == [0, result.steps]
    curves = read_curves(tmp_path / "tensorboard")
    tags = [
        "league/rating",
        "wins/careful",
        "game/turns",
        "train/value_loss",
        "time/decisions_per_second",
    ]
    assert [list(curves[tag]) for tag in tags] == [steps[1:]] * len(tags)
    assert sum(c[steps[1]] for tag, c in curves.items() if tag.startswith("outcome/")) == 1


def test_a_best_response_meets_its_opponent_in_every_game(tmp_path):
    seated = []

    class Counted(RandomAgent):
        def __init__(self, env, seed):
            super().__init__(env, seed)
            seated.append(seed)

    keys = {"start_from": "trained", "games_per_update": 8, "updates_per_checkpoint": 1}
    result = run(tmp_path, "jenga", against=Counted, callback=lambda u: u.updates < 3, **keys)
    assert len(seated) == result.games == 24
    assert [points > 0.7 for points in result.against.values()] == [True]
    assert result.rating == 0  # It would move after any game against a past self.


def test_a_policy_for_another_game_is_refused_before_the_folder_is_made(command, tmp_path):
    run(tmp_path / "other", "agnej", minutes=1e-9)
    assert "for 'agnej', not jenga" in command("train jenga --out run --against other", 2)
    assert not (tmp_path / "run").exists()
