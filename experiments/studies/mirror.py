"""What games between copies of one agent are like: their length, endings, phases and seats.

python -m teeter.experiments.studies.mirror GAME [--agent AGENT] [--games N]
"""

from collections import Counter

import numpy as np
import typer

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.playing import decisions, schedule


def main(name: str, agent: str = "trained", games: int = 400) -> None:
    game, results, asked = Game(name), [], Counter[str]()
    for seed, seating in schedule([resolve_agents([agent], game)], games, 0):
        match, seen = Match(game, seed), set()
        for action in decisions(match, seating):
            seen.add(str(match.progress.decision))
            match.apply_action(action)
        results.append(match.result())
        asked.update(seen)
    turns = [result.turns for result in results]
    rows = [("Turns", f"{np.mean(turns):.1f} ({min(turns)} to {max(turns)})")]
    counts = {
        f"player_{seat} wins": sum(result.verdict(seat) == "wins" for result in results)
        for seat in range(game.players)
    }
    counts |= Counter(f"End as {result.outcome}" for result in results)
    counts |= {f"Reach a {kind} decision": n for kind, n in asked.most_common() if n < games}
    rows += [(fact, f"{count / games:.0%}") for fact, count in counts.items()]
    print_table(f"{agent} against itself", ["", f"{games} games"], rows)


if __name__ == "__main__":
    typer.run(main)
