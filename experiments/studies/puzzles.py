"""Makes the puzzles that `teeter puzzles` asks, and checks the shipped ones with fresh chance.

python -m teeter.experiments.studies.puzzles make GAME FOLDER [--size N] [--seed N]
python -m teeter.experiments.studies.puzzles check GAME
python -m teeter.experiments.studies.puzzles thumb GAME
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, count, product
from pathlib import Path

import numpy as np
import typer

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import position, restore
from teeter.envs.files import write_whole
from teeter.envs.spaces.decoder import PLACE
from teeter.experiments.evaluation.playing import Players, line_up
from teeter.experiments.evaluation.puzzles import CHOICES, Puzzle, PuzzleSet, set_path
from teeter.experiments.measurement.validation.agreement import goes_wrong, in_full

# A verdict must hold for this many draws of the hand's error: in the game's own mode, which is
# cheap, and then in `full`. A pull has no error, so it is tried once in each.
OWN_DRAWS, FULL_DRAWS = 8, 2
# In the end, an answer may fall for at most this many of that many further draws.
LAST_FALLS, LAST_DRAWS = 1, 40
# The moves that are tried in a position before it is given up.
TRIED = 16
# The share of spots that are chosen at random among those that stand, so that structures lean.
CARELESS = 0.35
# A game gives at most this many puzzles, from positions this far apart on average.
PUZZLES_A_GAME, STRIDE = 2, 4
# m. Moves differ by at least this much in how safe they look.
APART = 0.001

app = typer.Typer(add_completion=False)


@app.command()
def make(game: str, folder: Path, size: int = 48, seed: int = 0) -> None:
    """Finds `size` puzzles, and keeps the sound ones.

    Among those found, the answer has each rank equally often, by looks and by action number.
    """
    chosen, rng = Game(game), np.random.default_rng(seed)
    ranks = [_reachable(chosen, *pair) for pair in product(range(CHOICES), repeat=2)]
    wanted = [ranks[number % len(ranks)] for number in range(size)]
    puzzles: list[Puzzle] = []
    while wanted:
        enough = len(puzzles) + PUZZLES_A_GAME
        for match in _positions(chosen, rng):
            if puzzle := _puzzle(match, wanted, rng):
                puzzles.append(puzzle)
            if not wanted or len(puzzles) == enough:
                break
    shuffled = [puzzles[number] for number in rng.permutation(size)]
    kept = PuzzleSet(game=str(chosen.id), puzzles=[p for p in shuffled if is_sound(p, chosen)])
    write_whole(set_path(folder, chosen), kept.packed())


@app.command()
def check(game: str, seed: int = 1) -> None:
    """Every offered move once more in `full`, with an error of the hand that `make` never drew."""
    chosen = Game(game)
    same = [
        falls(in_full(puzzle.match(chosen).imagine(seed + number)), action)
        == (action != puzzle.stands)
        for number, puzzle in enumerate(PuzzleSet.shipped(chosen).puzzles)
        for action in (puzzle.stands, *puzzle.falls)
    ]
    print(f"{game}: {sum(same)} of {len(same)} verdicts hold")


@app.command()
def thumb(game: str) -> None:
    """The score of taking the loosest block, or the spot nearest to the target's middle line."""
    chosen, solved = Game(game), []
    for puzzle in PuzzleSet.shipped(chosen).puzzles:
        match = puzzle.match(chosen)
        seen = chosen.layout.read(match.observe(match.mover)["observation"])
        by_row = seen["block"]["tap"] if chosen.name == "jenga" else seen["spot"]["offset"][:, 1]
        rows = [chosen.layout.moves[action].row for action in (puzzle.stands, *puzzle.falls)]
        is_best = np.abs(by_row[rows]) == np.abs(by_row[rows]).min()
        solved.append(is_best[0] / is_best.sum())  # Ties are broken by chance.
    print(f"{game}: the rule of thumb solves {np.mean(solved):.0%}")


def falls(match: Match, action: int) -> bool:
    """Make the move. A block that is eased is then pulled right out, with no backing out."""
    if goes_wrong(match, action):
        return True
    is_held = not match.is_over and match.progress.decision == "commit"
    return is_held and goes_wrong(match, match.game.layout.action("finish"))


def is_sound(puzzle: Puzzle, game: Game) -> bool:
    """The search for rare ranks also finds answers that stood by luck, so each is tried anew."""
    match = puzzle.match(game)
    if game.layout.moves[puzzle.stands].verb != PLACE:
        return True
    seeds = range(1000, 1000 + LAST_DRAWS)
    return sum(falls(match.imagine(seed), puzzle.stands) for seed in seeds) <= LAST_FALLS


def looks(match: Match) -> dict[int, float]:
    """The moves that a puzzle may offer, each with how risky it looks to one who knows no statics.

    That is a spot's distance from the middle of its target, or how low in the tower a block is.
    """
    layout = match.game.layout
    seen, moves = layout.read(match.observe(match.mover)["observation"]), layout.moves
    actions = match.legal_actions()
    if match.game.name == "jenga":
        pulls = (action for action in actions if moves[action].verb.startswith("ease"))
        return {action: -float(seen["block"]["height"][moves[action].row]) for action in pulls}
    spots = (action for action in actions if moves[action].verb == PLACE)
    return {action: float(seen["spot"]["distance"][moves[action].row]) for action in spots}


def _reachable(game: Game, by_looks: int, by_number: int) -> tuple[int, int]:
    """On a long target, the furthest spot that stands is at an end, so its number is extreme.

    The nearest spot then takes the middle numbers, which keeps both kinds of rank even.
    """
    if game.name not in ("agnej", "domino_tower") or by_looks in (1, 2):
        return by_looks, by_number
    return by_looks, ((0, 3) if by_looks else (1, 2))[by_number % 2]


def _positions(game: Game, rng: np.random.Generator) -> Iterator[Match]:
    """Some decisions of one game, in any order. It is `careful`'s, but for some careless spots."""
    match, found = Match(game, int(rng.integers(2**53))), list[Match]()
    players = Players(match, dict(enumerate(line_up(resolve_agents(["careful"], game), game))))
    while not match.is_over:
        action, offered = players.choose(), list(looks(match))
        if len(offered) >= TRIED and match.progress.turn >= 2 and rng.random() < 1 / STRIDE:
            found.append(match.clone())
        if offered and game.name != "jenga" and rng.random() < CARELESS:
            spots = rng.permutation(offered)[:CHOICES].tolist()
            action = next((spot for spot in spots if not falls(match.clone(), spot)), action)
        match.apply_action(action)
    return (found[number] for number in rng.permutation(len(found)))


def _puzzle(match: Match, wanted: list[tuple[int, int]], rng: np.random.Generator) -> Puzzle | None:
    """One whose answer has a wanted pair of ranks, which is then struck off."""
    stored = position(match)
    match = restore(match.game, stored)
    risk, moves, seeds = looks(match), match.game.layout.moves, count(int(rng.integers(2**40)))
    # One move for each row, so that a block is not offered toward both of its ends.
    by_row = {moves[action].row: action for action in rng.permutation(list(risk)).tolist()}
    tried = list(by_row.values())[:TRIED]
    is_chancy = moves[tried[0]].verb == PLACE

    @cache
    def fell(action: int) -> bool:
        return falls(match.imagine(next(seeds)), action)

    def holding(draws: int, mode: Callable[[Match], Match]) -> Callable[[int], bool]:
        return cache(
            lambda action: all(
                falls(mode(match.imagine(next(seeds))), action) == fell(action)
                for _ in range(draws)
            )
        )

    is_robust = holding(OWN_DRAWS - 1 if is_chancy else 0, lambda own: own)
    is_true = holding(FULL_DRAWS if is_chancy else 1, in_full)
    for ranks, stands, others in _offers(tried, fell, risk, wanted, rng):
        offer = [stands, *others]
        if all(map(is_robust, offer)) and all(map(is_true, offer)):
            wanted.remove(ranks)
            return Puzzle(position=stored, stands=stands, falls=sorted(others))
    return None


def _offers(
    tried: Sequence[int],
    fell: Callable[[int], bool],
    risk: dict[int, float],
    wanted: Sequence[tuple[int, int]],
    rng: np.random.Generator,
) -> list[tuple[tuple[int, int], int, Sequence[int]]]:
    """Sets of moves with wanted ranks. First come the rare ones, whose answer looks riskiest."""
    falling, found = [action for action in tried if fell(action)], []
    for stands in (action for action in tried if not fell(action)):
        unlike = [action for action in falling if abs(risk[action] - risk[stands]) >= APART]
        for others in combinations(unlike, CHOICES - 1):
            ranks = sum(risk[a] < risk[stands] for a in others), sum(a < stands for a in others)
            if ranks in wanted:
                found.append((ranks, stands, others))
    return sorted(found, key=lambda offer: (-offer[0][0], rng.random()))


if __name__ == "__main__":
    app()
