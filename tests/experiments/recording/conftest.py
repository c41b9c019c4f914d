import pytest

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.experiments.recording import replays


@pytest.fixture(scope="package")
def cleared():
    """A short game of Agnej, which ends as its last block is carried off."""
    game = Game("agnej", {"blocks": 4})
    replay = replays.film(game, resolve_agents(["careful"], game, None), 0)
    assert not replay.views[-1].actors
    return replay
