"""Whether a result in `quick` rests on its shortcuts: each move of its games, made in `full` too.

python -m teeter.experiments.studies.carry_over RESULTS.json [--games N]
"""

from collections import Counter
from pathlib import Path

import typer

from teeter.envs.core.match import Match
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.records import ResultsFile
from teeter.experiments.measurement.validation.agreement import goes_wrong, in_full
from teeter.experiments.recording.replays import game_to_simulate, read_stored

_VERDICTS = {
    "Stand in both": (False, False),
    "Fall in both": (True, True),
    "Fall only in quick": (True, False),
    "Fall only in full": (False, True),
}


def main(results: Path, games: int = 20) -> None:
    counts, file = Counter[tuple[str, bool, bool]](), read_stored(results)
    if not isinstance(file, ResultsFile):
        raise typer.BadParameter("give a results file, as from teeter eval --out")
    for part, stored in file.games[:games]:
        match = Match(game_to_simulate(part.game, part.options), stored.seed)
        for action in stored.record.actions:
            agent, before = stored.seats[match.mover], match.clone()
            wrong = goes_wrong(match, action)
            if match.table.structure is not before.table.structure:
                counts[agent, wrong, goes_wrong(in_full(before), action)] += 1
    rows = [
        [agent, *(str(counts[agent, ours, full]) for ours, full in _VERDICTS.values())]
        for agent in sorted({agent for agent, *_ in counts})
    ]
    print_table("Moves that touch the table", ["Agent", *_VERDICTS], rows)


if __name__ == "__main__":
    typer.run(main)
