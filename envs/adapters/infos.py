"""The `info` of a step, in words or in numbers."""

from collections.abc import Sequence
from typing import Any

from teeter.envs.core.match import Match

# The numeric `outcome` of a game that goes on.
UNDER_WAY = -1


def infos(match: Match, players: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By player."""
    if match.game.options.info == "numeric":
        return {player: _in_numbers(match, seat) for seat, player in enumerate(players)}
    return {player: _in_words(match, players) for player in players}


def _in_words(match: Match, players: Sequence[str]) -> dict[str, Any]:
    progress = match.progress
    info: dict[str, Any] = {
        "turn": progress.turn,
        "decision": str(progress.decision),
        "scores": dict(zip(players, progress.scores, strict=True)),
    }
    if ending := progress.ending:
        info["outcome"] = ending.outcome
        info["winners"] = [players[seat] for seat in ending.winners]
        info["losers"] = [players[seat] for seat in ending.losers]
    return info


def _in_numbers(match: Match, seat: int) -> dict[str, Any]:
    progress, ending, game = match.progress, match.progress.ending, match.game
    return {
        "turn": progress.turn,
        "decision": game.layout.decisions.index(progress.decision),
        "score": float(progress.scores[seat]),
        "outcome": game.outcomes.index(ending.outcome) if ending else UNDER_WAY,
        "won": int(ending is not None and seat in ending.winners),
        "lost": int(ending is not None and seat in ending.losers),
    }
