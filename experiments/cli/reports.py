"""The commands' results, as tables and as JSON."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from teeter.envs.core.progress import VERDICTS
from teeter.envs.render.text import as_text, printable
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.ladder import Gauntlets, verdict
from teeter.experiments.evaluation.records import ResultsFile
from teeter.experiments.evaluation.results import RESULTS, Evaluation, short_names

if TYPE_CHECKING:
    from teeter.experiments.recording.replays import Replay

# A result as `--json` prints it.
Json = Mapping[str, Any]

_INTERVAL = "{interval[0]:.0%} to {interval[1]:.0%}"


def show(result: Json, as_json: bool, text: str | Callable[[Json], None]) -> None:
    """Print a result as JSON, or else by a function, or in a line that names its keys in braces."""
    if as_json:
        print(json.dumps(result, indent=2))
    elif isinstance(text, str):
        print(printable(text.format(**result)))
    else:
        text(result)


def print_training(run: Json) -> None:
    line = "Trained on {steps:,} decisions of {games:,} games. Saved {policy}"
    print(printable(line.format(**run)))
    if not run["updates"]:
        print("No update was finished.")
        return
    if run["finished"]:
        print("The run has reached its steps. To go on, give --resume and more --steps.")
    for name, points in run["against"].items():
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


def print_gauntlet(result: Evaluation | Gauntlets) -> None:
    if isinstance(result, Gauntlets):
        for each in result.values():
            print_gauntlet(each)
            print()
        print(*map(printable, result.overall), sep="\n")
        return
    found = result.summary()
    title = "{}: {agent}. Its shares of the points, with 95 % intervals over deals"
    columns = {"against": "{against}", "games": "{games}", "points": "{points:.1%}"}
    columns |= {"interval": _INTERVAL, "wins": "{wins}", "losses": "{losses}", "draws": "{draws}"}
    columns["turns"] = "{turns:.1f}"
    _print_records(title.format(result.title, **found), columns, found["bouts"])
    print(*map(printable, [*verdict(found), *result.notes]), sep="\n")


def print_results_file(stored: ResultsFile, results: Iterable[Evaluation]) -> None:
    """A line for each game, so that one can be chosen, and then who played and how they did."""
    lines = []
    for number, (_, game) in enumerate(stored.games):
        ending = game.record
        seats = (f"{name}: {RESULTS[ending.verdict(n)]}" for n, name in enumerate(game.seats))
        lines.append(f"Game {number}. {', '.join(seats)}; {game.outcome} after turn {game.turns}")
    for part in stored.evaluations:
        lines += ["", f"The agents in {part.game}"]
        for agent in {agent.name: agent for agent in part.agents}.values():
            digest = f"{agent.checksum_of} {agent.checksum}" if agent.checksum else "no checksum"
            lines.append(f"  {agent.name}: {digest}")
    for result in results:
        lines += ["", *repr(result).split("\n")]
    played = ", ".join(f"{name} {version}" for name, version in stored.versions.items())
    print(*map(printable, [*lines, "", f"Played with {played}."]), sep="\n")


def print_puzzles(result: Evaluation) -> None:
    found = result.summary()
    title = "{game}: {puzzles} puzzles; chance solves {chance:.0%}".format(**found)
    columns = {"agent": "{name}", "solved": f"{{count}} of {found['puzzles']}"}
    columns |= {"share": "{rate:.0%}", "95 % interval": _INTERVAL}
    columns |= {f"{g} ({n})": f"{{grades[{g}][rate]:.0%}}" for g, n in found["grades"].items()}
    _print_records(title, columns, [agent | agent["solved"] for agent in found["agents"]])


def _print_tournament(result: Json) -> None:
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


def print_benchmark(result: Json) -> None:
    timing, cases = result["timing"], result["timing"]["cases"]
    case = {"game": "{game}", "physics": "{physics}", "play": "{agent}"}

    title = (
        "Decisions a CPU second in the environment alone, as medians of {rounds} rounds. "
        "Ant-v5 ran {timing[ant]:,.0f} steps."
    )
    columns = case | {
        "decisions": "{environment_decisions_per_second:,.0f}",
        "of Ant": "{ant_ratio:.1%}",
        "range": "{ant_ratio_range[0]:.1%} to {ant_ratio_range[1]:.1%}",
        "agent's own ms": "{agent_milliseconds:.2f}",
    }
    defaults_first = sorted(cases, key=lambda each: not each["is_default"])
    _print_records(title.format(**result), columns, defaults_first)

    if runs := timing["training"]:
        title = "Decisions a CPU second in training from scratch, and the shares of that time"
        columns = {"game": "{game}", "decisions": "{decisions_per_second:,.0f}"}
        columns["of Ant"] = "{ant_ratio:.1%}"
        columns |= {part: f"{{shares[{part}]:.0%}}" for part in runs[0]["shares"]}
        _print_records(title, columns, runs)

    title = "Per CPU second, with the agent's own time. The yardstick ran {yardstick:.3f} turns."
    columns = case | {
        "turns": "{turns_per_second:.1f}",
        "decisions": "{decisions_per_second:.1f}",
        "x yardstick": "{ratio:.1f}",
        "range": "{ratio_range[0]:.1f} to {ratio_range[1]:.1f}",
        "turns timed": "{turns}",
    }
    _print_records(title.format(**timing), columns, cases)

    columns = case | {"move": "{move}", "count": "{count}"}
    columns |= {"mean ms": "{milliseconds:.2f}", "share": "{share:.0%}"}
    costs = [each | cost | {"move": move} for each in cases for move, cost in each["costs"].items()]
    _print_records("The cost of each kind of move", columns, costs)

    if timing["peak_megabytes"] is not None:
        print(f"Peak memory of the games: {timing['peak_megabytes']:.0f} MB")


def print_validation(result: Json) -> None:
    columns = {"check": "{name}", "right answer": "{right}", "ours": "{ours}"}
    columns |= {"samples": "{samples}", "": "{verdict}"}
    checks = [c | {"verdict": "ok" if c["passed"] else "FAILED"} for c in result["checks"]]
    for part, own in groupby(checks, key=lambda check: check["part"]):
        _print_records(part, columns, own)
    print(f"{sum(c['passed'] for c in checks)} of {len(checks)} checks are within tolerance.")


def print_replay(replay: "Replay") -> None:
    moves = zip(replay.views, replay.steps, strict=False)
    words = ["", *(f"player_{before.mover}: {step.words}" for before, step in moves)]
    for view, last_move in zip(replay.views, words, strict=True):
        print(*map(printable, as_text(view, last_move).split("\n")), "", sep="\n")


def _print_records(title: str, columns: Mapping[str, str], records: Iterable[Json]) -> None:
    """A row for each record. Each column has a title, and a cell that names keys in braces."""
    rows = [[cell.format(**record) for cell in columns.values()] for record in records]
    print_table(title, list(columns), rows)


def _record(record: Json) -> list[str]:
    return [*(_share(record[kind]) for kind in VERDICTS), f"{record['mean_score']:.1f}"]


def _share(share: Json) -> str:
    if share["rate"] is None:
        return "-"
    low, high = share["interval"]
    return f"{share['rate']:.1%} ({100 * low:.0f}-{100 * high:.0f})"
