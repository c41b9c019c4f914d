"""The commands' results as tables."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from teeter.envs.core.game import Game
from teeter.envs.core.progress import VERDICTS
from teeter.envs.render.text import as_text, printable
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.names import short_names
from teeter.experiments.evaluation.other_options import OtherOptions, in_words
from teeter.experiments.evaluation.results import Evaluation
from teeter.experiments.training.run import Run

if TYPE_CHECKING:
    from teeter.experiments.evaluation.across_seeds import Comparison
    from teeter.experiments.evaluation.gauntlet import Gauntlet
    from teeter.experiments.evaluation.puzzles import Scores
    from teeter.experiments.evaluation.ratings import RoundRobin
    from teeter.experiments.measurement.benchmark import Benchmark
    from teeter.experiments.measurement.validation.suite import Validation
    from teeter.experiments.recording.replays import Replay


def print_training(run: Run) -> None:
    line = "Trained on {steps:,} decisions of {games:,} games. Saved {policy}"
    print(printable(line.format(**run.summary())))
    if not run.updates:
        print("No update was finished.")
        return
    if run.finished:
        print("The run has reached its steps. To go on, give --resume and more --steps.")
    for name, points in run.against.items():
        print(printable(f"Of late it took {points:.0%} of the points against {name}."))


def print_evaluation(result: Evaluation) -> None:
    from teeter.experiments.evaluation.ratings import RoundRobin

    if isinstance(result, RoundRobin):
        _print_round_robin(result)
    else:
        _print_tournament(result.summary())
    print_other_options(result.other_options, result.game)


def print_comparison(result: "Comparison") -> None:
    print_table(
        f"{result.title}; {result.games_a_pair} games a pair of players. "
        "Shares of the points, with 95 % intervals across runs",
        ["group", "against", "points", "interval", "each run"],
        [
            [
                *(meeting.group, meeting.against, f"{meeting.points:.1%}"),
                "{:.1%} to {:.1%}".format(*meeting.interval)
                if meeting.interval
                else "too few runs",
                ", ".join(f"{share:.0%}" for share in meeting.by_run),
            ]
            for meeting in result.meetings
        ],
    )
    print_other_options(result.other_options, result.game)


def print_gauntlet(result: "Gauntlet") -> None:
    print_table(
        f"{result.game.id}: {result.agent}, in {result.games} games against each script",
        ["against", "points", "95 % interval", *VERDICTS, "turns"],
        [
            [
                *(bout.against, f"{bout.points:.1%}", "{:.0%} to {:.0%}".format(*bout.interval)),
                *(bout.wins, bout.losses, bout.draws, f"{bout.turns:.1f}"),
            ]
            for bout in result.bouts
        ],
    )
    print(f"Its worst result is {result.worst.points:.1%}, against {result.worst.against}.")
    print_other_options(result.other_options, result.game)


def print_puzzles(result: "Scores") -> None:
    found = result.summary()
    print_table(
        f"{found['game']}: {found['puzzles']} puzzles; chance solves {found['chance']:.0%}",
        ["agent", "solved", "share", "95 % interval"],
        [
            [
                agent["name"],
                f"{agent['solved']['count']} of {found['puzzles']}",
                f"{agent['solved']['rate']:.0%}",
                "{:.0%} to {:.0%}".format(*agent["solved"]["interval"]),
            ]
            for agent in found["agents"]
        ],
    )
    print_other_options(result.other_options, result.game)


def print_other_options(others: OtherOptions, game: Game) -> None:
    for note in in_words(others, game):
        print(printable(note))


def _print_tournament(result: Mapping[str, Any]) -> None:
    columns = [*VERDICTS, "mean score"]
    agents, turns = result["agents"], result["turns"]
    seats = [f"player_{seat}" for seat in range(len(agents))]
    print_table(
        f"{result['game']}, {result['games']} games, with 95 % intervals",
        ["agent", *columns],
        [[agent["name"], *_record(agent)] for agent in agents],
    )
    print_table(
        "By seat",
        ["seat", *columns],
        [[seat, *_record(record)] for seat, record in zip(seats, result["seats"], strict=True)],
    )
    print_table(
        "Wins by agent and seat",
        ["agent", *seats],
        [[agent["name"], *(_share(r["wins"]) for r in agent["by_seat"])] for agent in agents],
    )
    print_table("Turns a game", list(turns), [[f"{value:.3g}" for value in turns.values()]])
    print_table("How games ended", ["cause", "games"], result["outcomes"].items())


def _print_round_robin(result: "RoundRobin") -> None:
    entries, names = result.statistics["ratings"], short_names(result.names)
    print_table(
        f"{result.game.id}, {result.games_a_pair} games a pair. "
        "Elo with 95 % intervals, and the share of the points against each agent",
        ["agent", "rating", "interval", *(str(n + 1) for n in range(len(names)))],
        [
            [
                f"{number} {name}",
                f"{entry['rating']:+.0f}",
                "{:+.0f} to {:+.0f}".format(*entry["interval"]),
                *("-" if math.isnan(share) else f"{share:.0%}" for share in shares),
            ]
            for number, (name, entry, shares) in enumerate(
                zip(names, entries, result.point_shares, strict=True), 1
            )
        ],
    )


def print_benchmark(result: "Benchmark") -> None:
    timing = result.timing
    print_table(
        f"Decisions a CPU second in the environment alone, as medians of {result.rounds} rounds. "
        f"Ant-v5 ran {timing.ant:,.0f} steps.",
        ["game", "physics", "play", "decisions", "of Ant", "range", "agent's own ms"],
        [
            [
                *(case.game, case.physics, case.agent),
                *(f"{case.environment_decisions_per_second:,.0f}", f"{case.ant_ratio:.1%}"),
                "{:.1%} to {:.1%}".format(*case.ant_ratio_range),
                f"{case.agent_milliseconds:.2f}",
            ]
            for case in sorted(timing.cases, key=lambda case: not case.is_default)
        ],
    )
    if timing.training:
        print_table(
            "Decisions a CPU second in training from scratch, and the shares of that time",
            ["game", "decisions", "of Ant", *timing.training[0].shares],
            [
                [
                    *(run.game, f"{run.decisions_per_second:,.0f}", f"{run.ant_ratio:.1%}"),
                    *(f"{share:.0%}" for share in run.shares.values()),
                ]
                for run in timing.training
            ],
        )
    print_table(
        "Per CPU second, with the agent's own time. "
        f"The yardstick ran {timing.yardstick:.3f} turns.",
        ["game", "physics", "play", "turns", "decisions", "x yardstick", "range", "turns timed"],
        [
            [
                *(case.game, case.physics, case.agent),
                *(
                    f"{n:.1f}"
                    for n in (case.turns_per_second, case.decisions_per_second, case.ratio)
                ),
                "{:.1f} to {:.1f}".format(*case.ratio_range),
                case.turns,
            ]
            for case in timing.cases
        ],
    )
    print_table(
        "The cost of each kind of move",
        ["game", "physics", "play", "move", "count", "mean ms", "share"],
        [
            [
                *(case.game, case.physics, case.agent, kind, cost.count),
                *(f"{cost.milliseconds:.2f}", f"{cost.share:.0%}"),
            ]
            for case in timing.cases
            for kind, cost in case.costs.items()
        ],
    )
    if timing.peak_megabytes is not None:
        print(f"Peak memory of the games: {timing.peak_megabytes:.0f} MB")


def print_validation(result: "Validation") -> None:
    for part, checks in result.parts.items():
        rows = [
            [c.name, c.right, c.ours, c.samples, "ok" if c.passed else "FAILED"] for c in checks
        ]
        print_table(part, ["check", "right answer", "ours", "samples", ""], rows)
    passed = [check.passed for checks in result.parts.values() for check in checks]
    print(f"{sum(passed)} of {len(passed)} checks are within tolerance.")


def print_replay(replay: "Replay") -> None:
    moves = zip(replay.views, replay.steps, strict=False)
    words = ["", *(f"player_{before.mover}: {step.words}" for before, step in moves)]
    for view, last_move in zip(replay.views, words, strict=True):
        print(*map(printable, as_text(view, last_move).split("\n")), "", sep="\n")


def _record(record: Mapping[str, Any]) -> list[str]:
    return [*(_share(record[kind]) for kind in VERDICTS), f"{record['mean_score']:.1f}"]


def _share(share: Mapping[str, Any]) -> str:
    if share["rate"] is None:
        return "-"
    low, high = share["interval"]
    return f"{share['rate']:.1%} ({100 * low:.0f}-{100 * high:.0f})"
