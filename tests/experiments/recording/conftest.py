import pytest

from teeter.envs.core.game import Game
from teeter.experiments.evaluation.seating import line_up
from teeter.experiments.recording import replays


@pytest.fixture(scope="package")
def cleared():
    """A short game of Agnej, which ends as its last block is carried off."""
    game = Game("agnej", {"blocks": 4})
    replay = replays.film(game, line_up(["careful"], game, None), 0)
    assert not replay.views[-1].actors
    return replay
