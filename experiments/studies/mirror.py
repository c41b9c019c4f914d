"""What games between copies of one agent are like: their length, endings, phases and seats.

python -m teeter.experiments.studies.mirror GAME [--agent AGENT] [--games N]
"""

from collections import Counter

import numpy as np
import typer

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.studies.shared import alternating, head, row, share


def main(name: str, agent: str = "trained", games: int = 400) -> None:
    game, results, asked = Game(name), [], Counter[str]()
    for seed, seating in alternating(game, [agent, agent], games):
        match, seen = Match(game, seed), set()
        for action in decisions(match, seating):
            seen.add(str(match.progress.decision))
            match.apply_action(action)
        results.append(match.result())
        asked.update(seen)
    turns = [result.turns for result in results]
    head(f"`{agent}` against itself", f"{games} games")
    row("Turns", f"{np.mean(turns):.1f} ({min(turns)} to {max(turns)})")
    for seat in range(game.players):
        row(f"`player_{seat}` wins", share([result.verdict(seat) == "wins" for result in results]))
    for outcome in sorted({result.outcome for result in results}):
        row(f"End as `{outcome}`", share([result.outcome == outcome for result in results]))
    for decision, count in asked.most_common():
        if count < games:
            row(f"Reach a `{decision}` decision", f"{100 * count / games:.0f} %")


if __name__ == "__main__":
    typer.run(main)
