"""`trained`. Its strength is measured by `teeter eval`."""

import json
from pathlib import Path

import pytest
from safetensors import safe_open

import teeter
from teeter.agents.loading import resolve_agent
from teeter.configs.loading import resolve
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.records import AgentRecord

ROOT = Path(__file__).parents[2]
SHIPPED = [game for game in teeter.GAMES if Game(game).spec.trained]
each_game = pytest.mark.parametrize("game", SHIPPED)


@each_game
def test_a_shipped_policy_is_small_and_has_the_options_and_the_length_of_its_config(game):
    file = ROOT / "agents/trained" / Game(game).spec.trained
    with safe_open(file, "numpy") as weights:
        [metadata] = map(json.loads, weights.metadata().values())
    config = resolve(game, [ROOT / "configs/trained" / f"{file.stem}.toml"], {})
    default = Game(game, {"max_turns": config.options["max_turns"]})
    assert file.stat().st_size < 2e6
    assert (
        Game(*upgrade.game(metadata["game"], metadata["options"])).stored_options()
        == config.options
    )
    assert config.options == default.stored_options()
    assert metadata["steps"] == pytest.approx(config.steps, rel=0.01)


@each_game
def test_each_version_keeps_its_name(game):
    def checksum(name):
        return AgentRecord.of(resolve_agent(name, Game(game))).checksum

    newest = Path(Game(game).spec.trained).stem.rpartition("_")[2]
    assert checksum(f"Trained:{newest}") == checksum("trained")
    assert checksum("sample:trained:v1") == checksum(ROOT / f"agents/trained/{game}_v1.safetensors")
    assert checksum("search:8:trained:v1") == checksum("trained:v1")
    with pytest.raises(ValueError, match='unknown version of trained "v77"'):
        checksum("trained:v77")


@each_game
def test_a_shipped_policy_beats_careful_far_more_often_than_an_untrained_one(game, tmp_path):
    """A policy that is damaged, or that reads its fields wrongly, cannot do that."""
    untrained = teeter.train(game, tmp_path, minutes=1e-9)
    options = {"levels": 8} if game == "jenga" else {}  # Whole towers take long to fall.
    lead = 0
    for seed in range(8):
        for agent, sign in (("trained", 1), (untrained, -1)):
            games = teeter.evaluate(game, [agent, "careful"], 2, options=options, seed=seed).games
            lead += sign * sum(record.verdict(seat) == "wins" for seat, record in enumerate(games))
        if lead >= 3:
            break
    assert lead >= 3
