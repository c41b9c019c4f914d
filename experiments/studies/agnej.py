"""The tables in docs/agnej.md: `python -m teeter.experiments.studies.agnej`.

The exploits also play under `teeter eval`, as `module:Class`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import typer

from teeter.agents.protocol import Agent
from teeter.agents.scripted.agnej.careful import Careful, Mask
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.games.agnej.carry import CarryTable
from teeter.envs.games.agnej.field import THICKNESS, WAYS, distances_out
from teeter.envs.games.agnej.offers import PIECE, SIDE, STANCES
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.rules import standing_on
from teeter.envs.games.agnej.spec import fresh_table
from teeter.envs.games.agnej.state import Phase
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.placements import Posture, Stance
from teeter.envs.spaces.layout import Features
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.studies.shared import alternating, head, row, share

CROSSWISE_ON_END = STANCES.index(Stance(Posture.ON_END, np.pi / 2))
CENTRE = SIDE**2 // 2
FIELD_SIZE = AgnejOptions.parse({}, "agnej").field_size


class OneStack(Careful):
    """Builds on the highest block whenever it may, and then lifts the most laden foundation."""

    def rate_targets(self, features: Features) -> Floats:
        return np.asarray(features["block"]["position"][:, 2])

    def rate_takes(self, features: Features) -> Floats:
        return np.asarray(features["block"]["riders"])


class Killer(Careful):
    """In its first turn: flat, 19 mm along the target, and on that one on end, 33 mm further."""

    def attacks(self, features: Features) -> bool:
        players = self.options.players
        return players <= round(float(features.header["turn"])) < 2 * players

    def rate_targets(self, features: Features) -> Floats:
        if self.attacks(features):
            return np.asarray(features["block"]["is_last"])
        return super().rate_targets(features)

    def choose_stance(self, features: Features, mask: Mask) -> int:
        on_end = self.layout.action("hold_one", CROSSWISE_ON_END)
        if self.attacks(features) and features.header["placed"] and mask[on_end]:
            return on_end
        return super().choose_stance(features, mask)

    def choose_spot(self, features: Features, mask: Mask) -> int:
        outward = self.layout.action(
            "place", CENTRE + SIDE * (2 if features.header["placed"] else 1)
        )
        if self.attacks(features) and mask[outward]:
            return outward
        return super().choose_spot(features, mask)


class SerialKiller(Killer):
    """Tries the same in every turn."""

    def attacks(self, features: Features) -> bool:
        return round(float(features.header["turn"])) >= self.options.players


class Spiker(Careful):
    """Stands the second block of every turn on end, for the next player to build on."""

    def choose_stance(self, features: Features, mask: Mask) -> int:
        on_end = self.layout.action("hold_one", CROSSWISE_ON_END)
        if features.header["placed"] and mask[on_end]:
            return on_end
        return super().choose_stance(features, mask)


class Hasty(Careful):
    """Ends the build-up as soon as it can: it proposes the vote and, under buy-in, passes."""

    def choose_stance(self, features: Features, mask: Mask) -> int:
        for action in map(self.layout.action, ("propose", "pass")):
            if mask[action]:
                return action
        return super().choose_stance(features, mask)


class NeverNudging(Careful):
    def choose_spot(self, features: Features, mask: Mask) -> int:
        without, first = mask.copy(), self.layout.action("nudge")
        without[first : first + len(features["block"])] = 0
        return super().choose_spot(features, without)


def stack(riders: int, seed: int, **options: object) -> CarryTable:
    """Flat blocks in line in the middle of the field, each aimed at the same axis."""
    table = fresh_table(AgnejOptions.parse(options, "agnej"), np.random.default_rng([seed, riders]))
    for block in range(riders + 1):
        _put(table, block, 0, block)
    return table


def bridge(seed: int, **options: object) -> CarryTable:
    """Two stacks of two, end to end with a 25 mm gap, and block 4 across the gap."""
    table = fresh_table(AgnejOptions.parse(options, "agnej"), np.random.default_rng(seed))
    for block, (x, level) in enumerate([(-0.05, 0), (0.05, 0), (-0.05, 1), (0.05, 1), (0, 2)]):
        _put(table, block, x, level)
    return table


def carry(table: CarryTable, block: BlockId, way: int) -> str:
    """Take a block off the default field, and say how that went."""
    load = standing_on(block, table.supports)
    distance = distances_out(table.structure.only({block, *load}), FIELD_SIZE)
    report, _ = table.carry_out(block, load, WAYS[way], float(distance[way]))
    return "drop" if report.stuck else "fall" if report.fallen else "arrive"


def _put(table: CarryTable, block: BlockId, x: float, level: int) -> None:
    table.set_down({block: PIECE.at((x, 0, (level + 0.5) * THICKNESS))})
    if table.wait().fallen:
        raise RuntimeError("the structure fell as it was built")


@dataclass(frozen=True)
class Played:
    result: Result
    seat: int  # Of the first agent named.
    built_down: bool
    placed: int
    verbs: Counter[str]


def series(agents: Sequence[type[Agent]], games: int, **options: object) -> list[Played]:
    """Games between two agents, who change seats after each."""
    game, played = Game("agnej", options), []
    for number, (seed, seating) in enumerate(alternating(game, agents, games)):
        match, verbs = Match(game, seed), Counter[str]()
        for action in decisions(match, seating):
            verbs[game.layout.moves[action].verb] += 1
            match.apply_action(action)
        built_down, placed = match.state.phase == Phase.BUILD_DOWN, len(match.state.placers)
        played.append(Played(match.result(), number % 2, built_down, placed, verbs))
    return played


app = typer.Typer(add_completion=False)
Count = Annotated[int, typer.Option(min=2)]


@app.callback(invoke_without_command=True)
def everything(context: typer.Context) -> None:
    """Print one table, or with no command all of them."""
    if context.invoked_subcommand is None:
        for table in (odds, careful, exploits):
            table()
            print()


@app.command()
def odds(carries: Count = 200) -> None:
    """How often a load arrives."""
    head("Load", "All arrive", "Something falls", "The grip gives way")
    for riders in (2, 4, 6, 8, 10, 14, 20, None):
        tables = (bridge(n) if riders is None else stack(riders, n) for n in range(carries))
        ends = [carry(table, 0, n % len(WAYS)) for n, table in enumerate(tables)]
        shares = (share([end == kind for end in ends]) for kind in ("arrive", "fall", "drop"))
        row("One leg of a bridge" if riders is None else f"{riders} riders", *shares)


@app.command()
def careful(games: Count = 200, blocks: int = 54) -> None:
    """Two careful players."""
    played = series([Careful, Careful], games, blocks=blocks)
    head("Between two careful players", f"{games} games")
    for seat in range(2):
        row(f"`player_{seat}` wins", share([p.result.verdict(seat) == "wins" for p in played]))
    row("Draws", share([p.result.verdict(0) == "draws" for p in played]))
    row("Reach the build-down", share([p.built_down for p in played]))
    row("Clear the field", share([p.result.outcome == "cleared" for p in played]))
    row("Fewest blocks placed in a game", min(p.placed for p in played))
    for name, verb in (("Carries", "carry"), ("Nudges", "nudge"), ("Votes proposed", "propose")):
        row(f"{name}, in all", sum(p.verbs[verb] for p in played))


EXPLOITS: dict[str, tuple[type[Agent], type[Agent], dict[str, object]]] = {
    "stack": (OneStack, Careful, {}),
    "stacks": (OneStack, OneStack, {"blocks": 18}),
    "kill": (Killer, Careful, {}),
    "undefended": (Killer, NeverNudging, {}),
    "kills": (SerialKiller, Careful, {}),
    "spikes": (Spiker, Careful, {}),
    "vote": (Hasty, Careful, {}),
    "pass": (Hasty, Careful, {"buy_in": 20}),
}


@app.command()
def exploits(games: Count = 100, only: list[str] | None = None) -> None:
    """What each exploit wins. `--only` names rows by their first column."""
    head("", "Player", "Against", "Options", "Wins", "As `player_0`", "As `player_1`", "Nudges")
    for name, (player, rival, options) in EXPLOITS.items():
        if only and name not in only:
            continue
        played = series([player, rival], games, **options)
        wins = [p.result.verdict(p.seat) == "wins" for p in played]
        given = ", ".join(f"`{key}={value}`" for key, value in options.items())
        names = (f"`{agent.__name__}`" for agent in (player, rival))
        nudges = sum(p.verbs["nudge"] for p in played)
        row(name, *names, given, share(wins), share(wins[::2]), share(wins[1::2]), nudges)


if __name__ == "__main__":
    app()
