"""How many pictures `observation="pixels"` draws in a CPU second.

python -m teeter.experiments.studies.frames [SIDE] [FRAMES]
"""

import sys
import time
from collections.abc import Iterator
from itertools import count, islice

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.registry import GAMES
from teeter.envs.spaces.levels import DEFAULT_PICTURE
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.playing import decisions


def draws(game: Game, side: int) -> Iterator[float]:
    """The CPU seconds of each picture of careful games. There is one whenever a block has moved."""
    for seed in count():
        match, drawn = Match(game, seed), None
        for action in decisions(match, resolve_agents(["careful"], game)):
            if match.table.structure is not drawn:
                drawn, started = match.table.structure, time.process_time()
                match.pixels((side, side))
                yield time.process_time() - started
            match.apply_action(action)


def main(side: int = DEFAULT_PICTURE, frames: int = 500) -> None:
    # The first picture loads the compiled code.
    rows = [[g, f"{frames / sum(islice(draws(Game(g), side), 1, frames + 1)):.0f}"] for g in GAMES]
    print_table(f"{side} x {side}", ["game", "pictures a CPU second"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
