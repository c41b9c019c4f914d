"""Which checks there are, and running them on workers."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from teeter.envs.core.game import Game
from teeter.envs.core.registry import find_id
from teeter.envs.errors import canonical, unknown
from teeter.envs.physics.modes import MODES
from teeter.experiments.execution.runner import Runner
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.measurement.validation import (
    agreement,
    handed_over,
    real_blocks,
    statics,
    theory,
    zwick,
)
from teeter.experiments.measurement.validation.check import Check
from teeter.experiments.measurement.validation.positions import Sample
from teeter.experiments.progress import OnProgress

_MODES = list(MODES)[::-1]  # The reference first.
Job = Callable[[], Sequence[Any]]


@dataclass(frozen=True)
class Sizes:
    towers: int
    positions: int
    moves: int
    games: int


@dataclass(frozen=True)
class Study:
    """Jobs for workers, and how to judge all that they return."""

    part: str
    jobs: Sequence[Job]
    judge: Callable[[list[Any]], list[Check]] = list


class _Sampled(NamedTuple):
    """A part that takes `total` samples from a game, in tasks of `each`."""

    part: str
    work: Callable[[Sample], Sequence[Any]]
    judge: Callable[..., list[Check]]
    total: int
    each: int


@dataclass(frozen=True)
class Validation:
    parts: dict[str, list[Check]]
    timing: dict[str, float]

    @property
    def passed(self) -> bool:
        return all(check.passed for checks in self.parts.values() for check in checks)

    def summary(self) -> dict[str, Any]:
        checks = [{"part": part, **asdict(c)} for part, found in self.parts.items() for c in found]
        return {"passed": self.passed, "checks": checks, "timing": self.timing}


def studies(games: Sequence[str], sizes: Sizes, seed: int, parts: Sequence[str]) -> list[Study]:
    """Those of these parts, or of all."""
    names = [find_id(game).name for game in games]
    formulas = [
        theory.overhang,
        theory.slopes,
        theory.pulls,
        theory.leaning_planks,
        theory.level_patterns,
    ]
    if "wreck_that_tower" in names:
        formulas.append(theory.pendulum)
    if "domino_tower" in names:
        formulas.append(theory.domino_tower_left_alone)
    found = [Study("theory", [partial(check, mode) for check in formulas for mode in _MODES])]
    if "jenga" in names:
        towers = [partial(real_blocks.fresh_towers, mode, sizes.towers, seed) for mode in _MODES]
        found += [
            Study("blocks", towers),
            Study("zwick", [partial(zwick.winners, m) for m in _MODES]),
        ]
    few = -(-sizes.positions // 3)
    sampled = (
        _Sampled("rest", handed_over.from_any_turn, _rested("positions"), sizes.positions, 10),
        _Sampled("verdicts", agreement.verdicts, agreement.verdict_checks, sizes.moves, 25),
        _Sampled("lengths", agreement.lengths, agreement.length_checks, sizes.games, 1),
        _Sampled("trained", handed_over.from_trained_play, _rested("last positions"), few, 10),
        _Sampled("columns", handed_over.from_tall_columns, _rested("columns"), sizes.positions, 10),
        _Sampled("statics", statics.verdicts, statics.checks, few, 5),
    )
    for number, (part, work, judge, total, each) in enumerate(sampled):
        for game, name in zip(games, names, strict=True):
            if {"columns": name == "agnej", "trained": Game(game).spec.trained}.get(part, True):
                seeds = partial(derive_seed, Purpose.VALIDATION, seed, number)
                tasks = [
                    Sample(game, min(each, total - n), seeds(n)) for n in range(0, total, each)
                ]
                jobs = [partial(work, task) for task in tasks]
                found.append(Study(part, jobs, partial(judge, Game(game))))
    known, wanted = list(dict.fromkeys(study.part for study in found)), list(map(canonical, parts))
    if strays := [part for part in wanted if part not in known]:
        raise unknown("part", strays[0], known, ", ".join(names))
    return [study for study in found if study.part in (wanted or known)]


def _rested(kind: str) -> Callable[..., list[Check]]:
    return partial(handed_over.checks, kind)


def validate(chosen: Sequence[Study], runner: Runner, progress: OnProgress) -> Validation:
    started, jobs = time.monotonic(), [job for study in chosen for job in study.jobs]
    results, done = runner.map(_run, jobs), 0
    parts: dict[str, list[Check]] = {}
    for study in chosen:
        found: list[Any] = []
        for result in islice(results, len(study.jobs)):
            found += result
            done += 1
            progress(done / len(jobs), study.part)
        parts.setdefault(study.part, []).extend(study.judge(found))
    return Validation(parts, {"seconds": time.monotonic() - started, "workers": runner.workers})


def _run(job: Job) -> Sequence[Any]:
    return job()
