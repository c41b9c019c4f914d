"""The physics against formulas."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.wreck_that_tower.pendulum import ARM, PendulumTable
from teeter.envs.geometry.block import JENGA_SIZE, Block, BlockId
from teeter.envs.geometry.rotations import about, yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.laws import DRAG
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import Scene, World
from teeter.envs.physics.stands import stands
from teeter.envs.physics.table import Physics
from teeter.experiments.measurement.validation.check import Check, close_to
from teeter.experiments.measurement.validation.positions import table_of

TOLERANCE = {"full": 0.02, "quick": 0.05}
LENGTH, WIDTH, THICKNESS = JENGA_SIZE
# A level from one side to the other, with # for a block.
PATTERNS = tuple("".join(marks) for marks in product("#.", repeat=3) if "#" in marks)
# m and s. A block has slid if it goes this far in this long.
_SLID, _SLIDE_TIME = 0.001, 1.0
# m/s and s. A slow push, and how long it takes to get up to speed.
_PUSH_SPEED, _PUSH_TIME = 0.003, 0.1
# kg. The sideways inertia that a steadying hand lends a block.
_STEADYING = 1000.0
_HALVINGS = 10
_PLANK = 0.006, 0.03, 0.1


def overhang(physics: Physics) -> list[Check]:
    def reach(count: int) -> float:
        steps = LENGTH / 2 / np.arange(count, 0, -1)

        def holds(scale: float) -> bool:
            xs = [0.0, *np.cumsum(steps * scale)]
            stack = [Block(JENGA_SIZE, (x, 0, THICKNESS * (n + 0.5))) for n, x in enumerate(xs)]
            # The ledge is too heavy to tip.
            return stands([Block(JENGA_SIZE, stack[0].position, mass=0.5), *stack[1:]], physics)

        return _limit(holds, 0.8, 1.2) * float(steps.sum()) / LENGTH

    return [
        close_to(
            f"{physics}: overhang of {count} blocks, in lengths",
            sum(1 / n for n in range(1, count + 1)) / 2,
            reach(count),
            TOLERANCE[physics],
        )
        for count in (2, 4, 8)
    ]


def slopes(physics: Physics) -> list[Check]:
    def holds(tangent: float) -> bool:
        block = Structure.of({0: Block(JENGA_SIZE, (0, 0, THICKNESS / 2))})
        world = World(MODES[physics], slope=math.atan(tangent))
        with Scene(block, world, compiled=world.mode.compiled) as scene:
            rest.settle(scene, _SLIDE_TIME)
            return bool(abs(scene.pose[0, 0]) < _SLID)

    def upright(tangent: float) -> bool:
        block = Block((THICKNESS, WIDTH, LENGTH), (0, 0, LENGTH / 2))
        world = World(MODES[physics], slope=math.atan(tangent))
        table = MujocoTable(world, 0, np.random.default_rng(0))
        table.structure = Structure.of({0: block})
        return not table.wait().fallen

    friction, shape, tolerance = World.friction, THICKNESS / LENGTH, TOLERANCE[physics]
    return [
        close_to(
            f"{physics}: slope at which a block slides",
            friction,
            _limit(holds, 0.3, 0.5),
            tolerance,
        ),
        close_to(
            f"{physics}: slope at which a block tips", shape, _limit(upright, 0.1, 0.3), tolerance
        ),
    ]


def leaning_planks(physics: Physics) -> list[Check]:
    """Two planks that meet at their inner top edges, and so push level on each other."""
    (thickness, _, height), lean = _PLANK, math.radians(30)
    sin, cos = math.sin(lean), math.cos(lean)
    x, z = (height * sin + thickness * cos) / 2, (height * cos + thickness * sin) / 2
    planks = [Block(_PLANK, (way * x, 0, z), about((0, -way * lean, 0))) for way in (-1, 1)]
    ours = _limit(lambda friction: not stands(planks, physics, friction), 0.1, 0.7)
    right = (height * sin - thickness * cos) / (2 * height * cos)
    return [close_to(f"{physics}: friction that two leaning planks need", right, ours, 0.05)]


def pendulum(physics: Physics) -> list[Check]:
    table = PendulumTable(World(MODES[physics], plays_on=True), 0, np.random.default_rng(0), 0.1)
    table.build({0: Block((0.1, 0.1, 0.03), (0, 0, 0.015), mass=0.3)})
    with table.pull_back(np.array([1.0, 0, 0])) as ball:
        ball.descend()
        speed = ball.speed
    right = math.sqrt(2 * table.world.gravity * ARM)
    name = f"{physics}: ball at the bottom of its swing"
    return [close_to(name, right, speed, TOLERANCE[physics], " m/s")]


def pulls(physics: Physics) -> list[Check]:
    checks, world = [], World(MODES[physics])
    for above in (3, 12, 30):
        blocks = Structure.of(dict(enumerate(tower(*["###"] * (2 + above // 3)))))
        right = world.friction * blocks.mass[0] * world.gravity * (2 * above / 3 + 1)
        name = f"{physics}: pushing a block from under {above}"
        checks.append(close_to(name, right, push_force(blocks, 4, world), TOLERANCE[physics], " N"))
    return checks


def level_patterns(physics: Physics) -> list[Check]:
    right = [pattern for pattern in PATTERNS if pattern[1] == "#" or pattern == "#.#"]
    ours = standing_patterns(physics)
    name = f"{physics}: Jenga levels that stand"
    return [Check(name, " ".join(right), " ".join(ours), len(PATTERNS), ours == right)]


def domino_tower_left_alone(physics: Physics) -> list[Check]:
    table = table_of(Match(Game("domino_tower", {"physics": physics}), 0))
    drift = float(
        np.linalg.norm(left_alone(table).position - table.structure.position, axis=1).max()
    )
    name = f"{physics}: domino tower left for 60 s"
    return [Check(name, "moves under 0.1 mm", f"{drift * 1000:.4f} mm", 1, drift < 1e-4)]


def left_alone(table: MujocoTable) -> Structure:
    """The blocks after a minute in the mode's longest steps, with no early stop for rest."""
    with table.stage() as scene:
        for _ in range(round(60 / table.world.mode.longest_step)):
            scene.step(table.world.mode.longest_step)
        return scene.structure


def standing_patterns(physics: Physics) -> list[str]:
    return [p for p in PATTERNS if stands(tower("###", p, "###", "###"), physics)]


def tower(*levels: str) -> list[Block]:
    """Equal blocks in these patterns, from the bottom up."""
    pitch = WIDTH + 0.0005
    return [
        Block(
            JENGA_SIZE,
            (*np.roll((0, across), number), THICKNESS * (number + 0.5)),
            yaw(number * math.pi / 2),
        )
        for number, level in enumerate(levels)
        for across, mark in zip((-pitch, 0, pitch), level, strict=True)
        if mark == "#"
    ]


def push_force(structure: Structure, block: BlockId, world: World, steadied: bool = False) -> float:
    """The force with which a fingertip pushes a block slowly along its length.

    Unless the other blocks are `steadied`, a tall tower sways before a tight block slides.
    """
    with Scene(structure, world, compiled=world.mode.compiled) as scene:
        rest.settle(scene)
        if steadied:
            scene.velocity[:] = 0
            for row in np.flatnonzero(structure.ids != block).tolist():
                scene.engine.lend_inertia(row, np.array([_STEADYING, _STEADYING, 0, 0, 0, 0]))
        hand, along = Hand(scene, block), structure.lengthwise[structure.row(block)]
        hand.loosen(bearing_weight=False)
        pose, dt, forces = hand.pose.copy(), world.mode.step(DRAG), []
        for time in np.arange(dt, 2.5 * _PUSH_TIME, dt):
            pose[:3] += (
                along * dt * _PUSH_SPEED * math.sin(min(1, time / _PUSH_TIME) * math.pi / 2) ** 2
            )
            hand.move_to(pose, dt)
            forces.append(-hand.load[:3] @ along)
    return float(np.median(forces[len(forces) // 2 :]))


def _limit(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where `holds` turns false, by bisection."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return (low + high) / 2
