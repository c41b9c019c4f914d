import pytest
from training_runs import run

import teeter
from teeter.agents.scripted.base import RandomAgent
from teeter.configs.loading import read_resolved
from teeter.envs.core.match import Match
from teeter.envs.errors import SimulationError
from teeter.experiments.training.curves import read_curves


def wins(agent, game, options, games=24):
    result = teeter.evaluate(game, [agent, "random"], games, options=options)
    return result.summary()["agents"][0]["wins"]["rate"]


FEW_BLOCKS = [{"size": [0.06, 0.03, 0.012], "count": 3}, {"size": [0.03, 0.03, 0.03], "count": 2}]
# For each game: a small variant, and the decisions in which it is learned.
LESSONS = {
    "jenga": ({"levels": 5}, 600),
    "agnej": ({"blocks": 8}, 1200),
    "domino_tower": ({"storeys": 3, "sticks": 8}, 1200),
    "wreck_that_tower": ({"deck": {"place_1": 1}, "blocks": FEW_BLOCKS, "max_turns": 16}, 1000),
}
QUICKLY = {"games_per_update": 12, "games_at_once": 12, "width": 32, "learning_rate": 0.003}


@pytest.mark.parametrize(
    ("game", "network"), [*((game, "rows") for game in LESSONS), ("agnej", "attention")]
)
def test_training_improves_a_policy(game, network, tmp_path):
    options, steps = LESSONS[game]
    trained = run(tmp_path, game, options, steps=steps, network=network, **QUICKLY)
    before = wins(tmp_path / "checkpoints" / f"{0:012}.safetensors", game, options)
    assert wins(trained, game, options) >= max(0.7, before + 0.1)


def test_imitation_alone_beats_random(tmp_path):
    options = {"blocks": 8}
    run(
        tmp_path,
        "agnej",
        options=options,
        imitation_games=12,
        imitation_epochs=15,
        steps=1,
        games_per_update=1,
    )
    assert (
        wins(tmp_path / "checkpoints" / f"{0:012}.safetensors", "agnej", options, games=20) >= 0.85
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


def failing(monkeypatch, is_unlucky):
    """Games whose seeds are unlucky cannot be simulated. Gives the seeds that have failed."""
    apply_action, failed = Match.apply_action, set()

    def unless_unlucky(match, action):
        if is_unlucky(match.seed):
            failed.add(match.seed)
            raise SimulationError("the solver gave up")
        apply_action(match, action)

    monkeypatch.setattr(Match, "apply_action", unless_unlucky)
    return failed


def test_a_game_that_cannot_be_simulated_is_dropped_counted_and_reported(
    tmp_path, monkeypatch, caplog
):
    met, heard = {}, []
    failed = failing(monkeypatch, lambda seed: met.setdefault(seed, len(met)) % 5 == 0)
    keys = {"games_per_update": 1, "imitation_games": 8, "imitation_epochs": 1, "width": 8}
    keys |= {"updates_per_checkpoint": 4, "baseline_games": 10, "baselines": ["random"]}
    run(tmp_path, "agnej", {"blocks": 4}, steps=40, callback=heard.append, **keys)
    result = run(
        tmp_path, "agnej", {"blocks": 4}, steps=120, callback=heard.append, resume=True, **keys
    )
    assert result.finished
    assert result.dropped == heard[-1].figures["game/dropped"] == len(caplog.records)
    assert "the solver gave up" in caplog.text
    # A baseline's deals are played both ways round, so some of the dropped games were those.
    assert result.dropped > len(failed)
    assert any("game/turns" not in update.figures for update in heard)
    assert heard[0].figures["game/dropped"] > 0


def test_a_run_stops_and_is_saved_once_games_keep_failing(tmp_path, monkeypatch):
    heard = []
    failing(monkeypatch, lambda seed: heard)
    keys = {"games_per_update": 3, "callback": heard.append}
    with pytest.raises(RuntimeError, match=r"10 of the last 13 games .* the solver gave up"):
        run(tmp_path, "agnej", {"blocks": 4}, **keys)
    assert run(tmp_path, "agnej", {"blocks": 4}, resume=True, steps=1).steps == heard[0].steps
