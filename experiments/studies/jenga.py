"""What limits solo Jenga, for docs/results.md: `python -m teeter.experiments.studies.jenga NAME`.

Both studies try pulls in exact copies of the real tower, which no agent may do. Blocks are laid on
top as `careful` lays them.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
import typer

from teeter.agents.loading import resolve_agent
from teeter.agents.scripted.jenga.careful import LOOSE
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.jenga.risks import is_spare
from teeter.envs.games.jenga.rules import ENDS, Decision, untried
from teeter.envs.geometry.block import BlockId
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.playing import Players
from teeter.experiments.execution.seeds import Purpose, derive_seed

SOLO = {"players": 1, "top_rule": "official"}
FREELY, BY_FORCE, NEVER = "With two loose pulls", "Only with a tight pull", "In no way"
Count = Annotated[int, typer.Option(min=1)]

app = typer.Typer(add_completion=False, no_args_is_help=True)


class Line(NamedTuple):
    match: Match
    tight_moves: int = 0


def gives_both_sides(match: Match, level: int) -> str:
    """How both of a full level's sides can be taken, in either order and toward either end."""
    sides = [block for block in match.state.tower.level(level) if not _is_middle(match, block)]
    way = NEVER
    for first, second in (sides, sides[::-1]):
        for after in _pulls_that_stand(match, [first]):
            if next(_pulls_that_stand(after, [second]), None):
                if first in _loose(match) and second in _loose(after):
                    return FREELY
                way = BY_FORCE
    return way


def longest(match: Match, lines: int) -> Line:
    """The last line of play to fall. Each takes loose blocks while it can, and then tries the rest.

    The lines that are kept have the most loose blocks, and then the least lean.
    """
    kept = [Line(match)]
    while after := [each for line in kept for each in _next_turns(line)]:
        kept = sorted(after, key=lambda line: (-len(_loose(line.match)), _lean(line.match)))[:lines]
    return kept[0]


def _next_turns(line: Line) -> list[Line]:
    match, loose = line.match, _loose(line.match)
    if easy := next(_pulls_that_stand(match, loose), None):
        return [Line(easy, line.tight_moves)]
    tight = [block for block in _spare(match) if block not in loose]
    return [Line(each, line.tight_moves + 1) for each in _pulls_that_stand(match, tight)]


def _pulls_that_stand(match: Match, blocks: list[BlockId]) -> Iterator[Match]:
    """Copies in which one of these blocks has been pulled toward an end, and laid on top."""
    layout, placer = match.game.layout, {0: resolve_agent("careful", match.game)}
    for action in (layout.action(verb, block) for block in blocks for verb in ENDS):
        copy = match.clone()
        copy.apply_action(action)
        if not copy.is_over and copy.progress.decision == Decision.COMMIT:
            copy.apply_action(layout.action("finish"))
        if not copy.is_over and copy.progress.decision == Decision.PLACE:
            copy.apply_action(Players(copy, placer).choose())
        if not copy.is_over:
            yield copy


def _spare(match: Match) -> list[BlockId]:
    return [block for block in untried(match.state) if is_spare(match.state, block)]


def _loose(match: Match) -> list[BlockId]:
    """Sides come first, since a level can give both of them."""
    blocks = [block for block in _spare(match) if match.table.resistance[block] < LOOSE]
    return sorted(blocks, key=lambda block: _is_middle(match, block))


def _is_middle(match: Match, block: BlockId) -> bool:
    return bool(match.state.tower.places[block].slot == 0)


def _lean(match: Match) -> float:
    return float(np.linalg.norm(match.table.structure.position[:, :2].mean(axis=0)))


def _deals(count: int) -> list[Match]:
    game = Game("jenga", SOLO)
    return [Match(game, derive_seed(Purpose.EVALUATION, 0, deal)) for deal in range(count)]


@app.command()
def sides(towers: Count = 10) -> None:
    """How many levels of a fresh tower can give two blocks."""
    levels = [(m, level) for m in _deals(towers) for level in range(m.state.tower.top_level)]
    ways = Counter(gives_both_sides(match, level) for match, level in levels)
    rows = [(way, f"{ways[way] / len(levels):.0%}") for way in (FREELY, BY_FORCE, NEVER)]
    print_table("Both sides come out", ["", f"{len(levels)} levels"], rows)


@app.command()
def hindsight(games: Count = 16, lines: Count = 4) -> None:
    """How far a player gets who follows several lines of play, and takes back every fall."""
    ends = [longest(match, lines) for match in _deals(games)]
    counts = {
        "Moves": [end.match.progress.turn for end in ends],
        "Those with a tight block": [end.tight_moves for end in ends],
        "Blocks that a level could still spare": [len(_spare(end.match)) for end in ends],
    }
    rows = [(fact, f"{np.mean(n):.1f}", f"{min(n)} to {max(n)}") for fact, n in counts.items()]
    print_table(f"{games} games", ["", "Mean", "Range"], rows)


if __name__ == "__main__":
    app()
