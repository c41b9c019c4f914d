"""`teeter replay --browser`: stepping through a stored game, with a policy's values."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from teeter.agents.loading import resolve_agent
from teeter.agents.networks.inference import predict
from teeter.agents.policy import Policy
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.core.registry import split_id
from teeter.envs.errors import InputError
from teeter.envs.render.guide import player
from teeter.envs.render.text import printable
from teeter.experiments.browser.server import Handlers, Json, report
from teeter.experiments.browser.story import News, Story, account_of
from teeter.experiments.recording.replays import MismatchError, Replay, simulate


class Review:
    """It shows what is stored at once. The fuller log and the values wait for a new simulation."""

    def __init__(self, replay: Replay, file_name: str) -> None:
        self._replay, self._file_name, game = replay, printable(file_name), None
        with suppress(InputError):
            game = replay.todays_game()
        self._story = Story(game, split_id(replay.game)[0], replay.agents, replay.start)
        for step in replay.steps:
            self._story.add(step)
        self._news, self._studying = News(), self._study()
        self.questions: Handlers = {"news": self._news.wait, "frame": self._story.frame}
        self.commands: Handlers = {}
        self._publish({"note": "Working out the policy's value of each position…"})

    def work(self) -> bool:
        try:
            return next(self._studying, False)
        except MismatchError as mismatch:
            reason = f"simulated here, the game goes otherwise {printable(str(mismatch))}"
        except Exception as error:
            reason = printable(str(error)) if isinstance(error, InputError) else report(error)
        self._publish({"note": f"There is no curve of values: {reason}."})
        return False

    def _study(self) -> Iterator[bool]:
        matches = (match.clone() for match in simulate(self._replay))
        values = _Values(before := next(matches))
        values.note(0, before)
        for number, match in enumerate(matches, 1):
            self._story.retell(number, account_of(before, self._replay.steps[number - 1], match))
            values.note(number, before := match)
            yield True
        self._publish(values.shown(self._story.news()["log"]))

    def _publish(self, values: Json) -> None:
        self._news.publish({**self._story.news(), "file": self._file_name, "values": values})


class Point(NamedTuple):
    step: int  # The steps that had been made.
    value: float


class _Values:
    """A curve for each side, over its own decisions: a policy learns the value of no others."""

    def __init__(self, match: Match) -> None:
        self._sides = sorted({tuple(match.side(seat)) for seat in range(match.game.players)})
        has_curves = len(self._sides) > 1 and match.game.spec.trained
        shipped = resolve_agent("trained", match.game).factory if has_curves else None
        self._policy = shipped if isinstance(shipped, Policy) else None
        self._curves: list[list[Point]] = [[] for _ in self._sides]
        self._result: Result | None = None

    def note(self, step: int, match: Match) -> None:
        if self._policy is None:
            return
        if match.is_over:
            self._result = result = match.result()
            for side, curve in zip(self._sides, self._curves, strict=True):
                curve.append(Point(step, result.payoff(side)))
            return

        seen = match.observe(match.mover, self._policy.architecture.obs_type)
        [value] = predict(self._policy.network(match.game), [seen])[1].clip(-1, 1).tolist()
        for side, curve in zip(self._sides, self._curves, strict=True):
            if match.mover in side:
                curve.append(Point(step, value))

    def shown(self, log: Sequence[Json]) -> Json:
        if self._policy is None:
            return {
                "note": "There is no curve: it needs rivals, and a trained policy for the game."
            }
        pairs = zip(self._sides, self._curves, strict=True)
        curves = [{"seats": side, "points": curve} for side, curve in pairs]
        return {"curves": curves, "decisive": self._decisive(log)}

    def _decisive(self, log: Sequence[Json]) -> Json | None:
        """It follows the side that lost or, if several did, one that won."""
        result = self._result
        if result is None or not (result.winners and result.losers):
            return None
        lost = [side for side in self._sides if side[0] in result.losers]
        won = [side for side in self._sides if side[0] in result.winners]
        side = lost[0] if len(lost) == 1 else won[0]
        ends = [step for step, entry in enumerate(log, 1) if entry["lines"]]
        first, last = decisive(self._curves, self._sides.index(side), ends)
        move, who = log[last.step - 1], " and ".join(map(player, side))
        why = (
            f"{player(move['seat'])}'s move in turn {move['turn'] + 1} did most for the result: "
            f"the value for {who} went from {first.value:+z.2f} to {last.value:+z.2f}."
        )
        return {"from": first.step, "to": last.step, "why": why}


def decisive(
    curves: Sequence[Sequence[Point]], side: int, ends: Sequence[int]
) -> tuple[Point, Point]:
    """A side's value before and after the move that took it furthest toward its payoff.

    Moves end at the steps `ends`, and are anyone's. Where a rival is to move, the side has its
    share of the opposite of the rival's value, since payoffs add up to nothing.
    """
    values = {step: -value / (len(curves) - 1) for curve in curves for step, value in curve}
    values |= dict(curves[side])
    points, payoff = [Point(step, values[step]) for step in [0, *ends]], curves[side][-1].value
    return max(pairwise(points), key=lambda move: (move[1].value - move[0].value) * payoff)
