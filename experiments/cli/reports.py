"""The commands' results, as tables and as JSON."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from teeter.envs.core.progress import VERDICTS
from teeter.envs.render.text import as_text, printable
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.results import Evaluation, short_names
from teeter.experiments.training.run import Run

if TYPE_CHECKING:
    from teeter.experiments.measurement.benchmark import Benchmark
    from teeter.experiments.measurement.validation.suite import Validation
    from teeter.experiments.recording.replays import Replay


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def show(result: Mapping[str, Any], as_json: bool, line: str) -> None:
    """Print a result as JSON, or else in a line that names its keys in braces."""
    if as_json:
        print_json(result)
    else:
        print(printable(line.format(**result)))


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


def print_standings(result: Evaluation) -> None:
    if "ratings" in result.statistics:
        _print_round_robin(result)
    else:
        _print_tournament(result.summary())


def print_comparison(result: Evaluation) -> None:
    print_table(
        f"{result.title}; {result.statistics['games_a_pair']} games a pair of players. "
        "Shares of the points, with 95 % intervals across runs",
        ["group", "against", "points", "interval", "each run"],
        [
            [
                *(row["group"], row["against"], f"{row['points']:.1%}"),
                "{:.1%} to {:.1%}".format(*row["interval"]) if row["interval"] else "too few runs",
                ", ".join(f"{share:.0%}" for share in row["by_run"]),
            ]
            for row in result.statistics["meetings"]
        ],
    )


def print_gauntlet(result: Evaluation) -> None:
    found = result.summary()
    print_table(
        "{game}: {agent}, in {games} games against each script".format(**found),
        ["against", "points", "95 % interval", *VERDICTS, "turns"],
        [
            [script, f"{points:.1%}", f"{low:.0%} to {high:.0%}", *verdicts, f"{turns:.1f}"]
            for script, points, low, high, *verdicts, turns in result.table[1:]
        ],
    )
    print("Its worst result is {points:.1%}, against {against}.".format(**found["worst"]))


def print_puzzles(result: Evaluation) -> None:
    found = result.summary()
    print_table(
        "{game}: {puzzles} puzzles; chance solves {chance:.0%}".format(**found),
        ["agent", "solved", "share", "95 % interval"],
        [
            [name, f"{solved} of {found['puzzles']}", f"{share:.0%}", f"{low:.0%} to {high:.0%}"]
            for name, solved, share, low, high in result.table[1:]
        ],
    )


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


def _print_round_robin(result: Evaluation) -> None:
    names, rows = short_names([row[0] for row in result.table[1:]]), []
    for number, (_, rating, low, high, *shares) in enumerate(result.table[1:], 1):
        rows.append([f"{number} {names[number - 1]}", f"{rating:+.0f}"])
        rows[-1].append(f"{low:+.0f} to {high:+.0f}")
        rows[-1] += ["-" if share is None else f"{share:.0%}" for share in shares]
    print_table(
        f"{result.game.id}, {result.statistics['games_a_pair']} games a pair. "
        "Elo with 95 % intervals, and the share of the points against each agent",
        ["agent", "rating", "interval", *(str(n + 1) for n in range(len(names)))],
        rows,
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
