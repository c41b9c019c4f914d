"""Makes the puzzles that `teeter puzzles` asks, and checks their answers.

python -m teeter.experiments.studies.puzzles make GAME FOLDER [--size N] [--games N] [--seed N]
python -m teeter.experiments.studies.puzzles check GAME
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations, islice
from pathlib import Path

import numpy as np
import typer

from teeter.agents.loading import resolve_agent
from teeter.agents.protocol import make_player
from teeter.envs.adapters.lockstep import alone
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import position, restore
from teeter.envs.files import write_whole
from teeter.envs.geometry.footprints import EYE
from teeter.envs.spaces.decoder import PLACE
from teeter.experiments.evaluation.puzzles import CHOICES, Grade, Puzzle, PuzzleSet, puzzle_game
from teeter.experiments.measurement.validation.agreement import in_full
from teeter.experiments.measurement.validation.positions import table_of

# How the verbs begin that a puzzle may offer, and the share of their decisions that is examined.
ASKED = {"place": 0.6, "ease": 0.4, "carry": 0.5, "pull": 0.1, "lift": 0.1, "swing": 1.0}
# This share of the way to each move is chosen at random, so that structures lean and bridge.
# No such choice is a retreat, or one of the dear ones.
CARELESS = 0.3
AVOIDED = ("nudge", "tap", "ease", "pull", "push_back", "leave", "propose", "pass")
# A position's puzzles are made from this many close calls and other moves. This many are probed
# for an error of the estimate.
CLOSE, FAR, PROBED = 10, 8, 4
# A verdict must hold in this many worlds that look the same, with a hand that misses by this (m).
WORLDS, TREMOR = 4, EYE / 2
# A clear lead: of a spot's margin (m), of another move's risk, and of the slope that a swing needs.
MARGIN, RISK, SLOPE = 0.01, 0.75, 0.1
# A move with less risk than this is expected to stand.
SAFE = 0.05
# The estimate for a Jenga block is below this if it is as tight as a tap can tell.
TIGHT = -0.19
# A lead of less than this share of a clear one is a tie.
TIE = 0.02
# Puzzles of one grade from one game are this many turns apart.
APART = 5
# Easier puzzles are refused while their answer's rank has more than this share of all answers.
CROWDED = 0.28

app = typer.Typer(add_completion=False)


@app.command()
def make(game: str, folder: Path, size: int = 40, games: int = 2000, seed: int = 0) -> None:
    """Finds `size` hard puzzles, and twice as many of each other grade. It resumes from its log."""
    played, asked = Game(game), puzzle_game(game, {"observation": "features"})
    log = folder / f"{played.name.replace(':', '.')}-{seed}.log"
    done = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    found = [(Puzzle(**puzzle), ranks) for line in done for puzzle, ranks in line]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(len(done), games):
        if (before := len(found)) == 5 * size:
            break
        rng, last = np.random.default_rng([seed, number]), dict[Grade | None, int]()
        for match in _positions(played, rng):
            # Hard ones are rare, so the others only keep pace, and share their simulations.
            counts, turn = Counter(puzzle.grade for puzzle, _ in found), match.progress.turn
            pace = 2 * min(size, 1 + max(counts["hard"], number // 10))
            room: dict[Grade, int] = {"hard": size, "medium": pace, "easy": pace}
            grades = [
                g for g in room if counts[g] < room[g] and turn >= last.get(g, -APART) + APART
            ]
            for puzzle, ranks in _puzzles(match, asked, found, grades, rng):
                found.append((puzzle, ranks))
                last[puzzle.grade] = turn
        with log.open("a") as file:
            print(json.dumps([(p.model_dump(), ranks) for p, ranks in found[before:]]), file=file)
    if not found:
        raise SystemExit(f"{games} games gave no puzzle")
    order = np.random.default_rng(seed).permutation(len(found))
    made = PuzzleSet(game=str(played.id), puzzles=[found[number][0] for number in order])
    write_whole(log.with_suffix(".json"), made.model_dump_json().encode())


@app.command()
def check(game: str) -> None:
    """Makes every offered move once more in `full`."""
    asked = puzzle_game(game, {"physics": "full"})
    same = [
        Verdicts(puzzle.match(asked))[action] == (action == puzzle.stands)
        for puzzle in PuzzleSet.shipped(asked).puzzles
        for action in (puzzle.stands, *puzzle.falls)
    ]
    print(f"{game}: {sum(same)} of {len(same)} verdicts hold")


class Verdicts(dict[int, bool | None]):
    """Whether each move is right, simulated once it is asked. `None` is a loss with no fall."""

    def __init__(self, match: Match, hand_error: float = 0) -> None:
        self.match = match.clone()
        table_of(self.match).hand_error = hand_error

    def __missing__(self, action: int) -> bool | None:
        if self.match.game.layout.moves[action].verb == "swing":
            fallen = {side: self._after(side).fallen for side in self.match.legal_actions()}
            *_, second, most = sorted(fallen.values())
            self.update({side: second < count == most for side, count in fallen.items()})
        else:
            after = self._after(action)
            is_lost = after.is_over and self.match.mover in after.result().losers
            self[action] = None if is_lost and not after.fallen else not after.fallen
        return self[action]

    def _after(self, action: int) -> Match:
        """An eased block is pulled right out, with no backing out."""
        match = self.match.clone()
        match.apply_action(action)
        if not match.is_over and match.progress.decision == "commit":
            match.apply_action(match.game.layout.action("finish"))
        return match


def estimates(match: Match, actions: Sequence[int]) -> dict[int, float]:
    """How good the game's own estimate finds each move, in clear leads. Over 0, it should stand."""
    guide, layout = match.game.spec.presenter.guide, match.game.layout
    moves, seen = {a: layout.moves[a] for a in actions}, _seen(match, actions[0])
    if (verb := moves[actions[0]].verb) == "swing":
        return {a: -float(seen["tips_toward"][move.row]) / SLOPE for a, move in moves.items()}
    if verb != PLACE:
        risks = {a: guide.preview(match.state, move).outlook.risk for a, move in moves.items()}
        return {action: (SAFE - risk) / RISK for action, risk in risks.items()}
    margins = {row: outlook.margin for row, outlook in guide.outlooks(match.state).items()}
    if not margins and "margin" in (seen.dtype.names or ()):
        margins = dict(enumerate(seen["margin"].tolist()))
    return {a: m / MARGIN for a, move in moves.items() if (m := margins.get(move.row)) is not None}


def grade_of(lead: float, verb: str) -> Grade | None:
    """By how far the estimate puts the answer ahead. Two spots with one margin are no puzzle."""
    if abs(lead) <= TIE:
        return "hard" if lead <= 0 and verb != PLACE else None
    return "easy" if lead >= 1 else "medium" if lead > 0 else "hard"


def looks(match: Match, actions: Sequence[int]) -> dict[int, float]:
    """What tells moves apart to one who knows no statics: how far out or how high each is."""
    seen, moves = _seen(match, actions[0]), match.game.layout.moves
    field = next((name for name in ("distance", "height") if name in (seen.dtype.names or ())), "")
    return {a: float(seen[field][moves[a].row]) if field else a for a in actions}


def _seen(match: Match, action: int) -> np.ndarray:
    """The kind of rows that this action is on, with their hints."""
    layout, verb = match.game.layout, match.game.layout.moves[action].verb
    [name] = (rows.name for rows in layout.rows if verb in [each.name for each in rows.verbs])
    return layout.read(match.observe(match.mover)["observation"])[name]


def _positions(game: Game, rng: np.random.Generator) -> Iterator[Match]:
    """The decisions of a game of `careful`'s. It keeps those careless moves that stand."""
    match, moves = Match(game, int(rng.integers(2**53))), game.layout.moves
    careful = make_player(resolve_agent("careful", game).factory, "careful", match, 0)
    while not match.is_over:
        yield match
        if rng.random() < CARELESS:
            trial, blocks = match.clone(), match.table.structure
            while bold := [
                a for a in trial.legal_actions() if not moves[a].verb.startswith(AVOIDED)
            ]:
                trial.apply_action(int(rng.choice(bold)))
                if trial.is_over or trial.table.structure is not blocks:
                    break
                yield trial
            if trial.table.structure is not blocks and not (trial.fallen or trial.is_over):
                match = trial
                continue
        match.apply_action(alone(careful.decide(match)))


def _puzzles(
    played: Match,
    asked: Game,
    found: Sequence[tuple[Puzzle, Sequence[int]]],
    grades: list[Grade],
    rng: np.random.Generator,
) -> Iterator[tuple[Puzzle, Sequence[int]]]:
    """At most one of each grade, each with its answer's ranks by action number and by looks."""
    moves = played.game.layout.moves
    rates = {a: ASKED.get(moves[a].verb.partition("_")[0], 0) for a in played.legal_actions()}
    # One move for each row, so that a block is not offered toward both of its ends.
    actions = [*{moves[a].row: a for a in rng.permutation([*rates]).tolist() if rates[a]}.values()]
    if len(actions) < CHOICES or len(played.table.structure) < 4:
        return
    if (verb := moves[actions[0]].verb) == PLACE and asked.name == "wreck_that_tower":
        grades = [grade for grade in grades if grade != "hard"]  # A column's estimate is exact.
    if not grades or rng.random() > max(rates.values()):
        return
    guess, look, given = estimates(played, actions), looks(played, actions), list[Puzzle]()
    if not guess:
        return
    close = sorted(guess, key=lambda action: rng.exponential() * (0.1 + abs(guess[action])))
    probed = list(islice(_telling(played, guess, close), PROBED * ("hard" in grades)))
    tried = sorted({*probed, *close[:CLOSE], *rng.permutation(close[CLOSE:])[:FAR].tolist()})
    judge = _Judge(played, asked, guess, int(rng.integers(2**53)))
    for grade in grades:
        if grade == "hard" and not any(judge.holds(a, guess[a] <= 0) for a in probed):
            continue
        crowds, offers = Counter(pair for _, ranks in found for pair in enumerate(ranks)), []
        right = [action for action in tried if judge.quick.get(action, guess[action] > 0)]
        for answer in set(right) - {puzzle.stands for puzzle in given}:
            wrong = sorted(a for a in tried if a not in right and look[a] != look[answer])
            for others in map(list, combinations(wrong, CHOICES - 1)):
                lead = guess[answer] - max(guess[action] for action in others)
                if grade_of(lead, verb) != grade or others in [each.falls for each in given]:
                    continue
                ranks = sum(a < answer for a in others), sum(look[a] < look[answer] for a in others)
                crowd = max(crowds[pair] for pair in enumerate(ranks)) / (len(found) + 12)
                if grade == "hard" or crowd < CROWDED:
                    # Close calls take longer to simulate, and often fail.
                    cost = sum(1 + (guess[a] > -1) for a in others if a not in judge.full)
                    cost *= grade != "hard"
                    offers.append((cost, crowd, rng.random(), answer, others, ranks))
        for *_, answer, others, ranks in sorted(offers):
            if judge.confirms({answer: True} | dict.fromkeys(others, False)):
                given.append(
                    Puzzle(position=judge.stored(), stands=answer, falls=others, grade=grade)
                )
                yield given[-1], ranks
                break


def _telling(match: Match, guess: dict[int, float], actions: Sequence[int]) -> Iterator[int]:
    """The moves that may well prove the estimate wrong, and so make a hard puzzle."""
    moves, seen = match.game.layout.moves, _seen(match, actions[0])
    for action in actions:
        (verb, row), own = moves[action], guess[action]
        # A loose block all but always stands. A tight one seldom does, with another at the side.
        if verb.startswith("ease") and (own > 0 or (seen["side_mates"][row] and own < TIGHT)):
            continue
        alike = (guess[other] for other in actions if other != action)
        leads = (abs(other) - abs(own) for other in alike if (other > 0) == (own > 0))
        if (own > -1 or verb == "swing") and any(grade_of(x, verb) == "hard" for x in leads):
            yield action


class _Judge:
    """The verdicts in one position. The cheap ones come first."""

    def __init__(self, played: Match, asked: Game, guess: dict[int, float], seed: int) -> None:
        self.played, self.guess, self.quick = played, guess, Verdicts(played)
        self.stored = cache(lambda: position(restore(asked, position(played))))
        self._full = cache(lambda: Verdicts(in_full(restore(asked, self.stored()))))
        self._world = cache(lambda n: Verdicts(played.imagine(seed + n, played.mover), TREMOR))
        self.full = dict[int, bool | None]()

    def holds(self, action: int, verdict: bool) -> bool:
        """In `quick`. A plain fall or a loose block needs only `full`'s word."""
        verb, guess = self.played.game.layout.moves[action].verb, self.guess[action]
        if verb == "swing":  # It has no chance in it.
            return self.quick[action] == verdict
        if (guess > 0 and verb.startswith("ease")) if verdict else guess <= -1:
            return True
        tries = chain([self.quick], map(self._world, range(WORLDS)))
        return all(verdicts[action] == verdict for verdicts in tries)

    def confirms(self, wanted: dict[int, bool]) -> bool:
        known = self.quick | self.full
        if any(known.get(action, verdict) != verdict for action, verdict in wanted.items()):
            return False
        if not all(self.holds(action, verdict) for action, verdict in wanted.items()):
            return False
        self.full = self._full()
        return all(self.full[action] == verdict for action, verdict in wanted.items())


if __name__ == "__main__":
    app()
