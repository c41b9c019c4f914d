"""`quick` against `full`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from teeter.agents.loading import resolve_agent, resolve_agents
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics.full import FULL
from teeter.envs.spaces.actions import Action
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.measurement.validation.check import Check, share_between
from teeter.experiments.measurement.validation.positions import Risky, Sample, table_of, turn_starts
from teeter.experiments.measurement.validation.real_blocks import LOOSE

# From a position, a player makes up to this many moves that touch the table.
_MOVES = {"careful": 2, "trained": 2, "random": 3, "risky": 3}
_BOLD = ("random", *["risky"] * 4)
# Endings that are the mover's fault, though nothing need have fallen.
_FAULTS = ("fall", "foul", "drop", "off_field")
# As shares: the least of the moves that must get `full`'s verdict, the most of its falls and of its
# standing moves that may not, and how far a game's mean length may be from `full`'s.
SAME, MISSED, TOPPLED, LENGTH_LIMIT = 0.99, 0.015, 0.03, 0.1
# m. Two games are still the same one while no block is further than this from its twin.
_TWINS = 0.003
# How far the share of Jenga's blocks that are loose may be from `full`'s.
LOOSE_LIMIT = 0.03


class Played(NamedTuple):
    turns: int
    # Of the blocks that were there as each turn began, how many were loose.
    loose: int
    blocks: int


def verdicts(task: Sample) -> list[tuple[bool, bool]]:
    """For moves that touch the table: does it go wrong in the game's mode, and in `full`?"""
    return [
        (ours, goes_wrong(in_full(before), action))
        for before, action, ours in islice(moves(Game(task.game), task.seed), task.size)
    ]


def moves(game: Game, seed: int) -> Iterator[tuple[Match, int, bool]]:
    """Positions, a move in each, and its verdict. None is chosen for its own verdict."""
    rng, skilled = np.random.default_rng(seed), ["careful", *["trained"] * bool(game.spec.trained)]
    for match in turn_starts(game, skilled, rng):
        name = str(rng.choice([*skilled, *_BOLD]))
        make = resolve_agent(Risky if name == "risky" else name, game).factory
        agent = make(TeeterEnv(game), int(rng.integers(2**32)))
        # Where a fall does not end the game, towers are low, and a risky player needs longer.
        left = _MOVES[name] * (4 if name == "risky" and table_of(match).world.plays_on else 1)
        while left and not match.is_over:
            before, action = match.clone(), agent.act(match.observe(match.mover))
            wrong = goes_wrong(match, action)
            if match.table.structure is not before.table.structure:
                left -= 1
                yield before, action, wrong


def in_full(match: Match) -> Match:
    """The same position, with the same hand errors to come, under the other physics."""
    table = table_of(match)
    table.world = replace(table.world, mode=FULL)
    return match


def goes_wrong(match: Match, action: Action) -> bool:
    match.apply_action(action)
    ending = match.progress.ending
    return match.fallen > 0 or (ending is not None and ending.outcome in _FAULTS)


def verdict_checks(game: Game, pairs: Sequence[tuple[bool, bool]]) -> list[Check]:
    name, mode, total = game.name, game.options.physics, len(pairs)
    same = sum(ours == full for ours, full in pairs)
    fell = [ours for ours, full in pairs if full]
    stood = [ours for ours, full in pairs if not full]
    missed, toppled = (fell.count(False), len(fell)), (sum(stood), len(stood))
    return [
        share_between(f"{name}: moves that fall in full", len(fell), total, 0.2, 1),
        share_between(f"{name}: {mode} gives full's verdict", same, total, SAME, 1),
        share_between(f"{name}: of full's falls, {mode} misses", *missed, 0, MISSED),
        share_between(f"{name}: of what stands in full, {mode} topples", *toppled, 0, TOPPLED),
    ]


def lengths(task: Sample) -> list[tuple[Played, Played]]:
    """Careful games from the same deals, in the game's own mode and in `full`."""
    own, full = Game(task.game), Game(task.game, {"physics": "full"})
    seeds = range(task.seed, task.seed + task.size)
    return [_play_together(Match(own, seed), Match(full, seed), seed % 2) for seed in seeds]


def _play_together(ours: Match, theirs: Match, leader: int) -> tuple[Played, Played]:
    """While the two are the same game, both get the action that was chosen in the `leader`.

    Left to itself, a player soon settles some tie between spots the other way, and the games then
    have little to do with each other. That luck would be larger than the limit on their lengths.
    """
    matches, are_twins = (ours, theirs), True
    choosers = [decisions(each, resolve_agents(["careful"], each.game)) for each in matches]
    forces: list[dict[int, list[float]]] = [{}, {}]
    while not (ours.is_over and theirs.is_over):
        actions = [next(chooser, None) for chooser in choosers]
        are_twins = are_twins and _are_twins(ours, theirs)
        if are_twins and matches[1 - leader].is_legal(actions[leader]):
            actions[1 - leader] = actions[leader]
        for match, action, felt in zip(matches, actions, forces, strict=True):
            if action is not None:
                felt.setdefault(match.progress.turn, list(match.table.resistance.values()))
                match.apply_action(action)
    return _played(ours, forces[0]), _played(theirs, forces[1])


def _are_twins(one: Match, other: Match) -> bool:
    first, second = (
        (
            each.is_over,
            each.progress.turn,
            each.progress.decision,
            each.table.structure.ids.tolist(),
        )
        for each in (one, other)
    )
    places = one.table.structure.position, other.table.structure.position
    return first == second and np.allclose(*places, rtol=0, atol=_TWINS)


def _played(match: Match, forces: dict[int, list[float]]) -> Played:
    felt = np.concatenate(list(forces.values()))
    return Played(match.progress.turn, int((felt < LOOSE).sum()), len(felt))


def length_checks(game: Game, pairs: Sequence[tuple[Played, Played]]) -> list[Check]:
    mode, played = game.options.physics, np.array(pairs)
    ours, full = played[..., 0].mean(axis=0).tolist()
    error = ours / full - 1
    doubt = np.diff(played[..., 0]).std() / math.sqrt(len(pairs)) / full
    name = f"{game.name}: mean length of careful games in {mode}"
    right, found = (
        f"full's {full:.1f} within {LENGTH_LIMIT:.0%}",
        f"{ours:.1f} ({error:+.1%} ± {doubt:.1%})",
    )
    checks = [Check(name, right, found, len(pairs), abs(error) <= LENGTH_LIMIT)]
    if game.name == "jenga":
        (_, loose, blocks), (_, in_full, of) = played.sum(axis=0).tolist()
        low, high = in_full / of - LOOSE_LIMIT, in_full / of + LOOSE_LIMIT
        name, right = f"jenga: loose blocks in those games in {mode}", f"full's {in_full / of:.1%}"
        checks.append(share_between(name, loose, blocks, low, high, right))
    return checks
