"""`teeter compare`: labelled groups of agents play fixed opponents and each other."""

from collections.abc import Mapping, Sequence
from itertools import chain, combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from teeter.agents.loading import BUILT_IN, PRIVILEGED, Entrant, split_prefix
from teeter.agents.weights import CHECKPOINTS, POLICY_FILE, Provenance, read_provenance
from teeter.envs.core.game import Game
from teeter.envs.core.registry import stored_id
from teeter.envs.errors import InputError, about, canonical
from teeter.experiments.evaluation.duels import Arena, Cell, Duel
from teeter.experiments.evaluation.results import Evaluation, Table, as_typed
from teeter.experiments.evaluation.statistics import across_runs
from teeter.experiments.execution.seeds import Purpose, derive_seed

MAX_RUNS = 256
_COLUMNS = ["group", "against", "runs", "games", "points", "low", "high", "worst_run", "best_run"]


def compared_game(
    groups: Mapping[str, Sequence[Path | str]], name: str | None, options: Mapping[str, object]
) -> Game:
    """The game in which these groups can be compared. If any have weights, those name it."""
    if (count := sum(map(len, groups.values()))) > MAX_RUNS:
        raise InputError(f"a comparison takes up to {MAX_RUNS} runs, not {count}")
    runs = [list(filter(None, map(_weights, group))) for group in groups.values()]
    for group in runs:
        _check_apart(group)
    return _common_game({run: read_provenance(run) for run in chain(*runs)}, name, options)


def compare(
    arena: Arena,
    groups: Mapping[str, Sequence[Entrant]],
    opponents: Sequence[Entrant],
    between: bool,
    games: int,
) -> Evaluation:
    """Each group meets each opponent and, if `between`, each later group, run against run."""
    groups = {
        label.removesuffix(PRIVILEGED) + PRIVILEGED
        if any(run.privileged for run in runs)
        else label: runs
        for label, runs in groups.items()
    }
    fixed = {opponent.name: [opponent] for opponent in opponents}
    if both := [label for label in groups if label in fixed]:
        raise InputError(f'"{both[0]}" is both a label and an opponent; choose another label')
    sides, pairs = {**groups, **fixed}, [(label, name) for name in fixed for label in groups]
    pairs += combinations(groups, 2) if between else ()
    cells = [
        Cell(row, column, ours, theirs, duel_seed(arena.seed, row, column))
        for group, rival in pairs
        for (row, ours), (column, theirs) in product(
            enumerate(sides[group]), enumerate(sides[rival])
        )
    ]
    duels, results = iter(arena.duels(cells, games)), []
    table: Table = [_COLUMNS]
    for group, rival in pairs:
        shares = np.array(
            [[_share(next(duels), arena.game) for _ in sides[rival]] for _ in sides[group]]
        )
        by_run, interval = shares.mean(axis=1).tolist(), across_runs(shares, games, rival in groups)
        played, points = shares.size * games, float(shares.mean())
        result = {"group": group, "against": rival, "games": played, "points": points}
        results.append(
            result | {"interval": interval, "by_run": by_run, "by_pair": shares.tolist()}
        )
        spread = [*(interval or (None, None)), min(by_run), max(by_run)]
        table.append([group, rival, len(by_run), played, points, *spread])
    members = {
        label: [
            {"name": run.name, "steps": run.provenance and run.provenance.steps} for run in runs
        ]
        for label, runs in groups.items()
    }
    return arena.result({"games_a_pair": games, "groups": members, "meetings": results}, table)


def duel_seed(seed: int, run: int, rival: int) -> int:
    """A group's runs get different deals, so that the luck of the deal shows in their spread.

    The nth runs of all groups get the same ones, so that the luck falls on all groups alike.
    """
    return derive_seed(Purpose.EVALUATION, seed, run, rival)


def _share(duel: Duel, game: Game) -> float:
    """Both ways of sitting count alike, even if an odd number of games has more of one."""
    if game.players == 1 or len(duel.points) == 1:
        return duel.share
    return float(np.mean(duel.points[::2]) + np.mean(duel.points[1::2])) / 2


def _weights(member: Path | str) -> Path | None:
    """The run or the file that an agent plays, if it names one."""
    if isinstance(member, Path):
        return member
    prefix, rest = split_prefix(member)
    return (
        Path(rest) if prefix and canonical(rest) not in BUILT_IN and Path(rest).exists() else None
    )


def _check_apart(group: Sequence[Path]) -> None:
    """Weights of one run are not several seeds, and would give too narrow an interval."""
    seen: dict[Path, Path] = {}
    for member in group:
        run = member.resolve()
        if run.name == POLICY_FILE or run.parent.name == CHECKPOINTS:
            run = run.parent if run.name == POLICY_FILE else run.parent.parent
        if run in seen:
            raise InputError(
                f"{seen[run]} and {member} are of one run, and a group is runs with different "
                "seeds; give each a label of its own"
            )
        seen[run] = member


def _common_game(
    trained: Mapping[Path, Provenance], named: str | None, given: Mapping[str, object]
) -> Game:
    """The game that the runs trained on, with these options."""
    names: dict[str, object] = {} if named is None else {Game(named).name: "--game"}
    for run, provenance in trained.items():
        with about(run):
            names[stored_id(provenance.game, "game").name] = run
    if not names:
        raise InputError("no agent has weights that say which game to play; name it with", "game")
    if len(names) > 1:
        listed = " and ".join(f"{run} is of {name}" for name, run in names.items())
        raise InputError(f"the runs must be of one game, but {listed}")
    plain = Game(next(iter(names)))
    agreed: dict[str, Any] = {}
    for run, provenance in trained.items():
        for name, value in provenance.options_of_play(plain).items():
            if name not in given and agreed.setdefault(name, value) != value:
                raise InputError(
                    f"{next(iter(trained))} trained with {as_typed({name: agreed[name]})} and "
                    f"{run} with {as_typed({name: value})}; say which {name} to play with",
                    "options",
                )
    return Game(str(plain.id), agreed | dict(given))
