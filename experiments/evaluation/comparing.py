"""`teeter compare`: labelled groups of runs play fixed opponents and each other."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from teeter.agents.entrants import Entrant, Roster
from teeter.agents.names import agent_name
from teeter.agents.networks.architecture import Networks, named_networks
from teeter.agents.origins import Origin
from teeter.agents.saved import CHECKPOINTS, POLICY_FILE
from teeter.envs.core.game import Game
from teeter.envs.core.registry import find_id
from teeter.envs.errors import InputError, about
from teeter.experiments.evaluation.across_seeds import Comparison, Meeting, Member
from teeter.experiments.evaluation.other_options import OtherOptions, as_typed, other_options
from teeter.experiments.evaluation.playing import play, task_size
from teeter.experiments.evaluation.ratings import duel, duel_points
from teeter.experiments.execution.runner import Runner
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.progress import OnProgress

MAX_RUNS = 256


@dataclass(frozen=True)
class Plan:
    """Who meets whom, in which game. Every agent has been read and checked."""

    game: Game
    groups: dict[str, list[Member]]
    # The players of each group, by its label, and each fixed opponent, by its name.
    sides: dict[str, list[Entrant]]
    meetings: list[tuple[str, str]]
    other_options: OtherOptions


def plan(
    groups: Mapping[str, Sequence[Path]],
    against: Sequence[str],
    between: bool,
    options: Mapping[str, object],
    network: Networks = None,
) -> Plan:
    """Each group meets each opponent and, if `between`, each later group."""
    runs = list(chain.from_iterable(groups.values()))
    if len(runs) > MAX_RUNS:
        raise InputError(f"a comparison takes up to {MAX_RUNS} runs, not {len(runs)}")
    for members_of_one in groups.values():
        _check_apart(members_of_one)
    origins = {run: Origin.of(run) for run in runs}
    game, roster = _common_game(origins, options), Roster(named_networks(network))
    opponents = {agent_name(agent): [roster.entrant(agent, game)] for agent in against}
    if both := [label for label in groups if label in opponents]:
        raise InputError(f'"{both[0]}" is both a label and an opponent; choose another label')
    sides = {label: [roster.entrant(run, game) for run in runs] for label, runs in groups.items()}
    members = {
        label: [Member(agent_name(run), origins[run].steps) for run in runs]
        for label, runs in groups.items()
    }
    meetings = [(label, opponent) for opponent in opponents for label in groups]
    meetings += combinations(groups, 2) if between else ()
    return Plan(game, members, sides | opponents, meetings, other_options([*runs, *against], game))


def compare(plan: Plan, games: int, seed: int, runner: Runner, progress: OnProgress) -> Comparison:
    """Every pair of players has a duel of this many games."""
    game, sides, started = plan.game, plan.sides, time.monotonic()
    everyone = list(chain.from_iterable(sides.values()))
    runner.check_sendable(dict(everyone).items())
    pairs = [
        ((ours, theirs), duel_seed(seed, row, column))
        for group, rival in plan.meetings
        for (row, ours), (column, theirs) in product(
            enumerate(sides[group]), enumerate(sides[rival])
        )
    ]
    each = games * (2 if game.players == 1 else 1)
    fixtures = chain.from_iterable(duel(pair, game.players, games, deals) for pair, deals in pairs)
    records = play(game, fixtures, runner, task_size(each * len(pairs), everyone))
    shares: list[float] = []
    for _ in pairs:
        shares.append(float(np.mean(duel_points(list(islice(records, each))))))
        progress(len(shares) / len(pairs), "")
    left, meetings = iter(shares), []
    for group, rival in plan.meetings:
        table = np.array([[next(left) for _ in sides[rival]] for _ in sides[group]])
        meetings.append(Meeting(group, rival, table, games, rivals_vary=rival in plan.groups))
    timing = {"seconds": time.monotonic() - started, "workers": runner.workers}
    return Comparison(game, seed, games, plan.groups, meetings, plan.other_options, timing)


def duel_seed(seed: int, run: int, rival: int) -> int:
    """A group's runs get different deals, so that the luck of the deal shows in their spread.

    The nth runs of all groups get the same ones, so that the luck falls on all groups alike.
    """
    return derive_seed(Purpose.EVALUATION, seed, run, rival)


def _check_apart(group: Sequence[Path]) -> None:
    """Weights of one run are not several seeds, and would give too narrow an interval."""
    seen: dict[Path, Path] = {}
    for member in group:
        run = member.resolve()
        if run.name == POLICY_FILE or run.parent.name == CHECKPOINTS:
            run = run.parent if run.name == POLICY_FILE else run.parent.parent
        if seen.setdefault(run, member) != member:
            raise InputError(
                f"{seen[run]} and {member} are of one run, and a group is runs with different "
                "seeds; give each a label of its own"
            )


def _common_game(origins: Mapping[Path, Origin], given: Mapping[str, object]) -> Game:
    """The game that the runs trained on, in its newest version among them, with these options."""
    ids = {}
    for run, origin in origins.items():
        with about(run):
            ids[run] = find_id(origin.game)
    if len(names := {game.name: run for run, game in ids.items()}) > 1:
        listed = " and ".join(f"{run} is of {name}" for name, run in names.items())
        raise InputError(f"the runs must be of one game, but {listed}")
    plain = Game(str(max(ids.values())))
    agreed: dict[str, Any] = {}
    for run, origin in origins.items():
        for name, value in origin.options_of_play(plain).items():
            if name not in given and agreed.setdefault(name, value) != value:
                raise InputError(
                    f"{next(iter(origins))} trained with {as_typed({name: agreed[name]})} and "
                    f"{run} with {as_typed({name: value})}; say which {name} to play with",
                    "options",
                )
    return Game(str(plain.id), agreed | dict(given))
