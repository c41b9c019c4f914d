"""The tables in docs/domino_tower.md: `python -m teeter.experiments.studies.domino_tower --help`.

`Brinking` and `Capping` also play under `teeter eval`, as `module:Class`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from teeter.agents.protocol import Agent
from teeter.agents.scripted.base import RandomAgent
from teeter.agents.scripted.domino_tower.careful import Careful
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.progress import Result
from teeter.envs.games.domino_tower.apparatus import fresh_table
from teeter.envs.games.domino_tower.offers import UPRIGHT
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, STICK_WIDTH, Tunnel
from teeter.envs.games.domino_tower.rules import Decision
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.table import Physics
from teeter.envs.spaces.layout import Observation
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.playing import play_fixtures
from teeter.experiments.measurement.validation.theory import left_alone
from teeter.experiments.studies.shared import alternating

Games = Annotated[int, typer.Option(min=1, help="Games for each row.")]
Seed = Annotated[int, typer.Option(min=0, help="Another gives other games.")]

# m. Where on a stick the weights go, from its middle.
END = 0.04
# m. What `Brinking` leaves of a margin: about two errors of the default hand.
BRINK = 0.003
VARIANTS: tuple[dict[str, Any], ...] = (
    {"storeys": 3},
    {"twist": True},
    {"limit_arches": True},
    {"hand_error": 0},
    {"hand_error": 0.003},
    {"must_rise": False, "max_turns": 100},
)

app = typer.Typer(help="Measure the domino tower.", add_completion=False, no_args_is_help=True)


class Brinking(Careful):
    """Chooses a target as `careful` does, and leaves it as near tipping as it dares."""

    def act(self, observation: Observation) -> int:
        features = self.layout.read(observation["observation"])
        spots = features["spot"]
        safe = np.flatnonzero(np.minimum(spots["footing"], spots["weakest"]) >= BRINK)
        if self.layout.decision(features) != Decision.SPOT or not len(safe):
            return super().act(observation)
        if features.header["through"]:
            return self.layout.action("place", int(safe[spots["distance"][safe].argmax()]))
        safe = safe[spots["footing"][safe] >= min(2 * BRINK, spots["footing"][safe].max())]
        return self.layout.action("place", int(safe[spots["weakest"][safe].argmin()]))


class Capping(Careful):
    """Stands posts wherever `careful` would build, so that little is left to build on."""

    def act(self, observation: Observation) -> int:
        upright = self.layout.action("stance", UPRIGHT)
        return upright if observation["action_mask"][upright] else super().act(observation)


class Fallen(NamedTuple):
    sticks: int
    dominoes: int


def drift(storeys: int, twist: bool, physics: Physics) -> float:
    """How far any corner of a bare tower goes in a minute, with no early stop for rest."""
    options = _options(storeys=storeys, twist=twist, physics=physics)
    table = fresh_table(options, np.random.default_rng(0))
    return float(
        np.linalg.norm(_corners(left_alone(table)) - _corners(table.structure), axis=2).max()
    )


def tipping(weight: float, counterweight: float, physics: Physics) -> Fallen:
    """What falls when cubes of these masses are set on the two ends of the upper stick."""
    options = _options(physics=physics, hand_error=0)
    table = fresh_table(options, np.random.default_rng(0))
    table.world = replace(table.world, plays_on=True, wait=2.0)
    floor = Tunnel.of(table.structure, options.storeys - 1).middle
    table.set_down({0: STICK.at(floor + np.array([0, 0, STICK_WIDTH / 2]))})
    table.wait()
    for block, (mass, x) in enumerate(((weight, END), (counterweight, -END)), start=1):
        if mass:
            centre = floor + np.array([x, 0, 1.5 * STICK_WIDTH])
            table.set_down({block: Block((STICK_WIDTH,) * 3, centre, mass=mass)})
    fallen = table.wait().fallen
    return Fallen(int(0 in fallen), sum(block >= MAX_STICKS for block in fallen))


@app.command()
def standing() -> None:
    """The drift of the bare tower, and weights on the end of a stick."""
    towers = [(storeys, twist) for storeys in range(3, 7) for twist in (False, True)]
    rows = [(*tower, *(f"{drift(*tower, m) * 1000:.4f}" for m in MODES)) for tower in towers]
    print_table("Drift in a minute, mm", ("storeys", "twist", *MODES), rows)
    grams = ((18, 0), (21, 0), (21, 13), (200, 0), (200, 200))
    falls = [(*g, *(tipping(g[0] / 1000, g[1] / 1000, m) for m in MODES)) for g in grams]
    print_table("What falls", ("weight, g", "counterweight, g", *MODES), falls)


@app.command()
def careful(games: Games = 50, seed: Seed = 0) -> None:
    """Two careful players, in the default game."""
    _print_self_play([{}], games, seed)


@app.command()
def variants(games: Games = 4) -> None:
    """Two careful players, in each variant."""
    _print_self_play(VARIANTS, games)


@app.command()
def rivals(games: Games = 10) -> None:
    """`careful` against `random` and against players that try to break the game."""
    rows = []
    for rival, count in ((RandomAgent, 10 * games), (Brinking, games), (Capping, games)):
        results = _series({}, rival, count)
        wins = sum(game % 2 in result.winners for game, result in enumerate(results))
        turns = np.mean([result.turns for result in results])
        rows.append((rival.__name__, count, f"{wins / count:.0%}", f"{turns:.1f}"))
    print_table("Careful against others", ("rival", "games", "careful wins", "turns"), rows)


def _options(**values: object) -> DominoTowerOptions:
    return DominoTowerOptions.parse(values, "domino_tower")


def _print_self_play(option_sets: Sequence[dict[str, Any]], games: int, seed: int = 0) -> None:
    rows = []
    for options in option_sets:
        results = _series(options, Careful, games, seed)
        turns = np.array([result.turns for result in results])
        endings = Counter(result.outcome for result in results)
        rows.append(
            (
                " ".join(f"{name}={value}" for name, value in options.items()) or "default",
                f"{turns.mean():.1f} ({turns.min()} to {turns.max()})",
                int((turns >= MAX_STICKS).sum()),
                sum(0 in result.winners for result in results),
                ", ".join(f"{count} {outcome}" for outcome, count in endings.most_common()),
            )
        )
    columns = "options", "turns", "second phase", "first seat wins", "endings"
    print_table(f"Careful against careful, {games} games", columns, rows)


def _series(
    options: dict[str, Any], rival: type[Agent], games: int, seed: int = 0
) -> Sequence[Result]:
    game = Game("domino_tower", options)
    return play_fixtures(game, list(alternating(game, [Careful, rival], games, seed)))


def _corners(structure: Structure) -> Floats:
    signs = 2 * np.array(list(np.ndindex(2, 2, 2))) - 1
    own = signs * structure.size[:, None] / 2
    return np.asarray(structure.position[:, None] + own @ structure.rotation.transpose(0, 2, 1))


if __name__ == "__main__":
    app()
