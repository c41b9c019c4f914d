import pytest

from teeter.agents.entrants import resolve_all
from teeter.envs.core.game import Game
from teeter.experiments.recording import replays


@pytest.fixture(scope="package")
def cleared():
    """A short game of Agnej, which ends as its last block is carried off."""
    game = Game("agnej", {"blocks": 4})
    replay = replays.film(game, resolve_all(["careful"], game, None), 0)
    assert not replay.views[-1].actors
    return replay
