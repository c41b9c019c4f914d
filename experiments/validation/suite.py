"""Which checks there are, and running them on workers."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from typing import Any

from teeter.envs.physics.scene import Physics
from teeter.experiments.console import progress_bar
from teeter.experiments.matches import Purpose, derive_seed
from teeter.experiments.runner import Runner
from teeter.experiments.validation import agreement, real_blocks, theory, zwick
from teeter.experiments.validation.agreement import Sample
from teeter.experiments.validation.check import Check

MODES: tuple[Physics, ...] = ("full", "fast")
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


def studies(games: Sequence[str], sizes: Sizes, seed: int) -> list[Study]:
    formulas = [theory.overhang, theory.slopes, theory.pulls, theory.level_patterns]
    if "wreck_that_tower" in games:
        formulas.append(theory.pendulum)
    if "domino_tower" in games:
        formulas.append(theory.domino_tower_left_alone)
    found = [Study("theory", [partial(check, mode) for check in formulas for mode in MODES])]
    if "jenga" in games:
        towers = [partial(real_blocks.fresh_towers, mode, sizes.towers, seed) for mode in MODES]
        found += [
            Study("blocks", towers),
            Study("zwick", [partial(zwick.winners, m) for m in MODES]),
        ]
    sampled: Sequence[tuple[str, Callable[..., Any], Callable[..., list[Check]], int, int]] = (
        ("rest", agreement.late_falls, agreement.rest_checks, sizes.positions, 10),
        ("verdicts", agreement.verdicts, agreement.verdict_checks, sizes.moves, 25),
        ("lengths", agreement.lengths, agreement.length_checks, sizes.games, 1),
    )
    for number, (part, work, judge, total, each) in enumerate(sampled):
        for game in games:
            seeds = partial(derive_seed, Purpose.VALIDATION, seed, number)
            tasks = [Sample(game, min(each, total - n), seeds(n)) for n in range(0, total, each)]
            found.append(Study(part, [partial(work, task) for task in tasks], partial(judge, game)))
    return found


def validate(chosen: Sequence[Study], runner: Runner) -> dict[str, Any]:
    started, checks = time.monotonic(), []
    jobs = [job for study in chosen for job in study.jobs]
    results, done = runner.map(_run, jobs), 0
    with progress_bar("validating", len(jobs)) as show:
        for study in chosen:
            found: list[Any] = []
            for result in islice(results, len(study.jobs)):
                found += result
                done += 1
                show(done, study.part)
            checks += [{"part": study.part, **asdict(check)} for check in study.judge(found)]
    timing = {"seconds": time.monotonic() - started, "workers": runner.workers}
    return {"passed": all(check["passed"] for check in checks), "checks": checks, "timing": timing}


def _run(job: Job) -> Sequence[Any]:
    return job()
