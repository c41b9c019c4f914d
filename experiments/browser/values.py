"""A policy's value over a game, and the move that changed it most."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from teeter.agents.loading import resolve_agent
from teeter.agents.networks.inference import predict
from teeter.agents.policy import Policy
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.experiments.browser.server import Json


class Point(NamedTuple):
    step: int  # The steps that had been made.
    value: float


class Values:
    """A curve for each side, over its own decisions: a policy learns the value of no others."""

    def __init__(self, match: Match) -> None:
        self._sides = sorted({tuple(match.side(seat)) for seat in range(match.game.players)})
        self._policy = _shipped(match.game) if len(self._sides) > 1 else None
        self._curves: list[list[Point]] = [[] for _ in self._sides]
        self._losers: Sequence[int] = ()

    def note(self, step: int, match: Match) -> None:
        if self._policy is None:
            return
        if match.is_over:
            result = match.result()
            self._losers = result.losers
            for side, curve in zip(self._sides, self._curves, strict=True):
                curve.append(Point(step, result.payoff(side)))
            return
        seen = match.observe(match.mover, self._policy.architecture.sight)
        [value] = predict(self._policy.network(match.game), [seen])[1].clip(-1, 1).tolist()
        for side, curve in zip(self._sides, self._curves, strict=True):
            if match.mover in side:
                curve.append(Point(step, value))

    def shown(self) -> Json:
        if self._policy is None:
            return {
                "note": "There is no curve: it needs rivals, and a trained policy for the game."
            }
        pairs = list(zip(self._sides, self._curves, strict=True))
        lost = [curve for side, curve in pairs if side[0] in self._losers]
        return {
            "curves": [{"seats": side, "points": curve} for side, curve in pairs],
            "decisive": decisive(lost or self._curves),
        }


def decisive(curves: Sequence[Sequence[Point]]) -> int | None:
    """The step with which the steepest fall of any of these curves began."""
    falls = [(a.value - b.value, a.step + 1) for curve in curves for a, b in pairwise(curve)]
    return max(falls)[1] if falls else None


def _shipped(game: Game) -> Policy | None:
    policy = game.spec.trained and resolve_agent("trained", game).factory
    return policy if isinstance(policy, Policy) else None
