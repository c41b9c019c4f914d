"""What the page is told of a stored game."""

from pathlib import Path

import pytest

import teeter
from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.experiments.browser.reviewing import Point, Review, decisive
from teeter.experiments.recording import replays

RELEASED = Path(__file__).parents[2] / "released" / "b54416b"


def studied(replay):
    review = Review(replay, "game.json")
    while review.work():
        pass
    return review.questions["news"]({})


def filmed(name, seed=0, **options):
    game = Game(name, options)
    return replays.film(game, resolve_agents(["random"], game), seed)


@pytest.mark.parametrize("path", [p for g in teeter.GAMES for p in RELEASED.glob(f"{g}.json")])
def test_a_released_replay_has_every_frame_and_a_curve(path):
    stored = replays.read_replay(path)
    review = Review(stored, path.name)
    frames = [review.questions["frame"]({"step": n}) for n in range(len(stored.views))]
    assert [frame["scores"] for frame in frames] == [view.scores for view in stored.views]
    assert studied(stored)["values"]["curves"]


def test_each_side_has_a_value_at_its_own_decisions_and_ends_at_its_payoff():
    stored = filmed("agnej", players=3, blocks=12, observation="poses")
    values, end = studied(stored)["values"], stored.views[-1]
    for seat, curve in enumerate(values["curves"]):
        own = [n for n, view in enumerate(stored.views[:-1]) if view.mover == seat]
        assert [point.step for point in curve["points"]] == [*own, len(stored.steps)]
    assert values["curves"][end.mover]["points"][-1].value == -1
    blamed = stored.views[values["decisive"]["to"] - 1]
    assert f"Player {blamed.mover}'s move in turn {blamed.turn + 1} " in values["decisive"]["why"]


def test_a_game_alone_has_its_log_and_no_curve():
    news = studied(filmed("jenga", levels=3, players=1))
    assert "needs rivals" in news["values"]["note"]
    assert news["log"][0]["lines"][0].startswith("Eased")


def test_a_trap_decides_the_game_and_not_the_good_move_before_it():
    """Each move takes two steps. The loser's own first move raises their value."""
    loser = [Point(0, 0), Point(1, 0.1), Point(4, -0.8), Point(5, -0.8), Point(6, -1)]
    trapper = [Point(2, -0.2), Point(3, 0.7), Point(6, 1)]
    assert decisive([loser, trapper], 0, [2, 4, 6]) == (Point(2, 0.2), Point(4, -0.8))
    assert decisive([loser, trapper], 1, [2, 4, 6]) == (Point(2, -0.2), Point(4, 0.8))


def test_no_move_has_decided_a_game_that_goes_on_or_was_stopped():
    stored = filmed("jenga", levels=3)
    unfinished = stored.model_copy(update={"steps": stored.steps[:-1]})
    for replay in unfinished, filmed("wreck_that_tower", max_turns=2):
        assert studied(replay)["values"]["decisive"] is None


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1}, "goes otherwise at the start"),
        ({"game": "teeter/chess-v9"}, "cannot simulate"),
    ],
)
def test_a_replay_that_cannot_be_simulated_is_shown_without_a_curve(change, reason):
    stored = filmed("jenga", levels=3).model_copy(update=change)
    news = studied(stored)
    assert reason in news["values"]["note"]
    assert news["log"][0]["lines"][0] == f"Chose to {stored.steps[0].words}."


@pytest.mark.parametrize("game", ["jenga", "agnej", "domino_tower"])
@pytest.mark.parametrize("seed", range(6))
def test_a_fall_marks_some_block_and_none_that_stayed(game, seed):
    stored = filmed(game, seed, **({"levels": 4} if game == "jenga" else {}))
    frame = Review(stored, "").questions["frame"]({"step": len(stored.steps)})
    assert bool(frame["marks"]) == stored.views[-1].result.startswith("fall")
    stood = {actor.id: actor.poses[0] for actor in stored.views[-2].actors}
    for thing in frame["things"]:
        if thing["poses"][0] == pytest.approx(stood.get(thing["id"], ()), abs=1e-3):
            assert thing["id"] not in frame["marks"]
