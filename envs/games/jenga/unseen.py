"""Another tower that a player could not tell from the real one.

Every block keeps its x, y and heading, which anyone at the table can see. Its thickness is drawn
anew, and physics then finds its height, its tilt and its load. The true ones are never read.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.compiled import kernel
from teeter.envs.core import materials
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.apparatus import MASS, thicknesses
from teeter.envs.games.jenga.bedding import Joints, bed_down, joints_of
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.rules import TAP_FLOOR, TAP_LIMIT, TAP_NOISE, Decision, State
from teeter.envs.games.jenga.tower import LENGTH, THICKNESS, WIDTH
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.clearance import UP, sweep
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.rotations import compose
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.hand import FORCE_LIMIT
from teeter.envs.physics.laws import LONG
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import Rest, Scene, World, furthest

# Levels that disagree with what was felt are drawn again, for up to this many rounds.
ROUNDS = 10
# In each round, a level's thicknesses are the first of this many draws that look right.
DRAWS = 64
# Each attempt at a tower that stands has this share of the usual spread of thickness.
ATTEMPTS = (1.0, 1.0, 0.5, 0.0)
# A block that would have to slope by more than this has tipped.
STEEPEST = 0.05
# A force agrees with a reading that is within this many standard deviations of its noise.
AGREEMENT = 3
# A block that takes less than this many times the force that slides it bare carries nothing.
BARE = 1.3
# m. Contacts give, so a block whose top is this far under its neighbours' may still be loaded.
GIVE = 3e-5
# m. From how far above a block is lowered onto the tower.
_LIFT = 0.01
_BLOCK = Block((LENGTH, WIDTH, THICKNESS), (0, 0, 0), mass=MASS)


@dataclass(frozen=True)
class _Known:
    """What a player knows of the blocks that are at rest. Each array has a row for each block."""

    blocks: Structure  # Of the nominal size, lying flat at z = 0.
    level: Ints
    column: Ints  # The slot, from 0 to 2.
    # N. The force that would slide it is between these.
    least: Floats
    most: Floats
    bare: float  # N. The most that slides a block which carries nothing.


def redraw_unseen(state: State, seat: int) -> None:
    """All seats see the same."""
    table = state.table
    assert isinstance(table, MujocoTable)
    if state.in_hand is not None:
        state.in_hand = _drawn_anew(state, _BLOCK)
    real = table.structure
    # A block that has just been let go is not at rest, and is laid on the new tower afterward.
    dropped = state.tried[-1:] if state.progress.decision == Decision.TOUCH else []
    known = _known(state, real.without(dropped))
    table.replace_blocks(_standing_tower(state, table, known) or _even_tower(state, table, known))
    table.structure = _where_seen(table.structure, known)
    for block in dropped:
        table.structure = table.structure.plus(_lowered(state, real, block))


def as_seen(state: State) -> Structure:
    """Equal blocks at the heights of their levels, since true heights would tell which are thin."""
    real = state.table.structure
    return real.derived(_levelled, [state.tower.places[block].level for block in real.ids.tolist()])


def _levelled(real: Structure, levels: list[int]) -> Structure:
    return _flat(real, (np.array(levels) + 0.5) * THICKNESS, _BLOCK)


def fits_the_taps(state: State, options: JengaOptions) -> bool:
    """Whether the readings could come from this friction and density.

    No block slides more easily than a bare one, and those of the top level are bare.
    """
    bare, top = _bare_force(options), state.tower.level(state.tower.top_level)
    ranges = {block: _read(reading.force) for block, reading in state.readings.items()}
    return all(
        bare <= most and (least <= bare or block not in top)
        for block, (least, most) in ranges.items()
    )


def _standing_tower(state: State, table: MujocoTable, known: _Known) -> Rest | None:
    """A tower that comes to rest where the real one is seen, if one is found."""
    if state.progress.is_decided:
        return None
    world, joints = table.world, joints_of(_stacked(state, known, _even(known)))
    for share in ATTEMPTS:
        if (blocks := _agreeing_tower(state, world, known, joints, share)) is None:
            continue
        with Scene(blocks, world, compiled=world.mode.compiled) as scene:
            rest = world.mode.wait_for_rest(scene, doubted=False)
            if not scene.fallen() and furthest(blocks.pose, rest.structure.pose, 0) < EYE:
                return rest
    return None


def _even(known: _Known) -> Floats:
    return np.full(len(known.level), THICKNESS)


def _even_tower(state: State, table: MujocoTable, known: _Known) -> Rest:
    """Equal blocks that lie flat where the real ones are seen, whether or not they will stay."""
    blocks = _stacked(state, known, _even(known))
    with Scene(blocks, table.world) as scene:
        scene.step(LONG)  # For the contacts' forces.
        contacts, forces = scene.engine.contacts()
        return Rest(blocks, contacts.copy(), forces.copy())


def _plain(options: JengaOptions) -> Block:
    return materials.wooden(_BLOCK, options)


def _bare_force(options: JengaOptions) -> float:
    """What slides a block that carries nothing, in newtons."""
    return materials.friction(options) * World.gravity * _plain(options).mass


def _flat(real: Structure, heights: Floats, plain: Block) -> Structure:
    """Plain blocks with the x, y and heading of the real ones, lying flat at these heights."""
    pose = np.column_stack([real.pose[:, :2], heights, _yaws(_headings(real))])
    size, mass = np.tile(plain.size, (len(real), 1)), np.full(len(real), plain.mass)
    return Structure(real.ids, size, pose, mass, real.cylinder)


def _headings(blocks: Structure) -> Floats:
    headings: Floats = np.arctan2(blocks.rotation[:, 1, 0], blocks.rotation[:, 0, 0])
    return headings


def _yaws(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles / 2), np.zeros((len(angles), 2)), np.sin(angles / 2)])


def _known(state: State, real: Structure) -> _Known:
    places = np.array([state.tower.places[block] for block in real.ids.tolist()])
    bare = BARE * _bare_force(state.options)
    least, most = np.array([_felt(state, block, bare) for block in real.ids.tolist()]).T
    blocks = _flat(real, np.zeros(len(real)), _plain(state.options))
    return _Known(blocks, places[:, 0], places[:, 1] + 1, least, most, bare)


def _felt(state: State, block: BlockId, bare: float) -> tuple[float, float]:
    """The least and the most that it could take to slide a block, by the latest news of it."""
    is_held = state.progress.decision == Decision.COMMIT and block == state.tried[-1]
    reading = state.readings.get(block)
    if block in state.pulls and state.pulls[block].stuck and (is_held or reading is None):
        return FORCE_LIMIT / 2, math.inf  # A block that jams may have less on it than stopped it.
    least, most = (0.0, math.inf) if reading is None else _read(reading.force)
    if is_held and not state.progress.is_decided and rules.may_give_up(state):
        # Whether the block may be left says whether it bears a load.
        return (max(least, bare), math.inf) if rules.may_leave(state) else (0.0, bare)
    return least, most


def _read(force: float) -> tuple[float, float]:
    """The least and the most that a force could be, which a tap reads as this."""
    noise = AGREEMENT * math.hypot(TAP_NOISE * force, TAP_FLOOR)
    return force - noise, math.inf if force >= TAP_LIMIT else force + noise


def _agreeing_tower(
    state: State, world: World, known: _Known, joints: Joints, share: float
) -> Structure | None:
    """Rejection sampling, for all levels at once, since each has little to do with the others."""
    spread, levels = share * state.options.thickness_sd, int(known.level.max()) + 1
    kept, kept_misfit = _even(known), np.full(levels, math.inf)
    best, best_misfit = None, math.inf
    for number in range(ROUNDS if spread else 1):
        # The last round tries the best of every level together.
        again = kept_misfit > 0 if number < ROUNDS - 1 else np.isinf(kept_misfit)
        thickness, rows = kept.copy(), again[known.level]
        thickness[rows] = _likely(known, rows, spread, state.rng)
        weights = _masses(state, known, thickness) * world.gravity
        is_solved, moved, pressed = bed_down(joints, thickness - THICKNESS, weights)
        if not (is_solved and np.abs(moved[:, 1:]).max() < STEEPEST):
            continue
        misfit = _misfit(known, pressed * world.friction)
        better = ~again | (misfit < kept_misfit)
        kept = np.where(better[known.level], thickness, kept)
        kept_misfit = np.where(better, misfit, kept_misfit)
        if misfit.sum() < best_misfit:
            best, best_misfit = (thickness, moved), misfit.sum()
        if not best_misfit:
            break
    return None if best is None else _bedded(state, known, *best)


def _likely(known: _Known, rows: Bools, spread: float, rng: np.random.Generator) -> Floats:
    """For whole levels: thicknesses as a deal draws them, less those that load the wrong blocks."""
    least, level = known.least[rows], known.level[rows]
    loose = (least < known.bare) & (known.most[rows] < 2 * known.bare) & (level < known.level.max())
    drawn = thicknesses(spread, (len(level), DRAWS), rng)
    return _first_that_fits(drawn, level, known.column[rows], loose, least >= known.bare)


@kernel
def _first_that_fits(
    drawn: Floats, level: Ints, column: Ints, loose: Bools, tight: Bools
) -> Floats:
    chosen = np.empty(len(level))
    for row in range(len(level)):
        mates, fewest = [-1, -1, -1], 4
        for other in range(len(level)):
            if level[other] == level[row]:
                mates[column[other]] = other
        for draw in range(drawn.shape[1]):
            # An empty slot is as a block that has no thickness.
            left = drawn[mates[0], draw] * (mates[0] >= 0)
            middle = drawn[mates[1], draw] * (mates[1] >= 0)
            right = drawn[mates[2], draw] * (mates[2] >= 0)
            # The level above lies on both sides unless the middle is higher than their mean.
            proud, wrong = middle - (left + right) / 2, 0
            gaps = min(middle - left, 2 * proud), -proud, min(middle - right, 2 * proud)
            for slot, mate in enumerate(mates):
                wrong += mate >= 0 and (tight[mate] if gaps[slot] > GIVE else loose[mate])
            if wrong < fewest:
                chosen[row], fewest = drawn[row, draw], wrong
            if not wrong:
                break
    return chosen


def _masses(state: State, known: _Known, thickness: Floats) -> Floats:
    mass = known.blocks.mass
    return mass if state.options.density is None else mass * thickness / THICKNESS


def _stacked(state: State, known: _Known, thickness: Floats) -> Structure:
    """Flat where they are seen, at the heights that their levels would have with equal blocks."""
    size, pose = known.blocks.size.copy(), known.blocks.pose.copy()
    size[:, 2], pose[:, 2] = thickness, (known.level + 0.5) * THICKNESS
    return replace(known.blocks, size=size, pose=pose, mass=_masses(state, known, thickness))


def _bedded(state: State, known: _Known, thickness: Floats, moved: Floats) -> Structure:
    """The blocks with the rises and the slopes that `bed_down` found."""
    blocks, (rise, along_x, along_y) = _stacked(state, known, thickness), moved.T
    tilts = np.column_stack([np.full(len(rise), 2.0), along_y, -along_x, np.zeros(len(rise))])
    tilts /= np.linalg.norm(tilts, axis=1, keepdims=True)
    pose = np.hstack([blocks.position, compose(tilts, blocks.pose[:, 3:])])
    pose[:, 2] += rise
    return blocks.at(pose)


def _where_seen(blocks: Structure, known: _Known) -> Structure:
    """The blocks keep only their heights and tilts."""
    turns = compose(_yaws(_headings(known.blocks) - _headings(blocks)), blocks.pose[:, 3:])
    return blocks.at(np.hstack([known.blocks.pose[:, :2], blocks.pose[:, 2:3], turns]))


def _misfit(known: _Known, resistance: Floats) -> Floats:
    """For each level, by what factors its blocks' forces miss what was felt, as logarithms."""
    force = np.maximum(resistance, TAP_FLOOR)
    miss = np.abs(np.log(force.clip(known.least, known.most) / force))
    return np.bincount(known.level, miss).astype(float)


def _drawn_anew(state: State, block: Block) -> Block:
    [thickness] = thicknesses(state.options.thickness_sd, (1,), state.rng).tolist()
    drawn = Block((LENGTH, WIDTH, thickness), block.position, block.quaternion, MASS)
    return materials.wooden(drawn, state.options)


def _lowered(state: State, real: Structure, block: BlockId) -> Structure:
    """A block that was just let go, on top of the new tower."""
    seen = _flat(real.only([block]), np.zeros(1), _BLOCK).block(block)
    piece = Structure.of({block: _drawn_anew(state, seen)})
    tower = state.table.structure
    piece = piece.shifted(UP * (tower.top.max() + _LIFT - piece.bottom[0]))
    below = tower.only(state.tower.level(state.tower.places[block].level - 1))
    drop = sweep(piece, below, -UP)[0].min(initial=math.inf)
    return piece.shifted(-UP * (drop if math.isfinite(drop) else _LIFT))
