"""What may go wrong with a move in Jenga, by what a player sees and has felt."""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.decoder import open_spots
from teeter.envs.games.jenga.rules import TAP_LIMIT, State
from teeter.envs.games.jenga.tower import SPOTS, THICKNESS, WIDTH, Site
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footprints import all_by_eye
from teeter.envs.geometry.loads import unit_loads
from teeter.envs.render.guide import Outlook
from teeter.envs.render.risks import A_GAMBLE, SWAY, Joint, weakest, worst

# N. What slides a bare block of plain wood. With this many readings, the lowest of them tell more.
BARE, ENOUGH_READINGS = 0.075, 8
# A block is loose if it takes less than this many times the force that slides it bare.
LOOSE = 2
# Turns after which a reading is not trusted.
STALE = 4
# Radians. A pull leans what is above it this much.
DRAG = 0.02
_NOT_SPARE = Outlook(1, "Without it, its level has neither a middle block nor both sides.")
_FORCED = Outlook(A_GAMBLE, "It stuck, and forcing it may bring the tower down.")
_TOUCHED = Outlook(0.02, "If the tower is still on its way down, the fall is then yours.")
_UNDER_LOAD = {
    "finish": Outlook(0.02, "It is under load, and may drag the tower along."),
    "push_back": Outlook(0.03, "It is under load, and may drag the tower along as it goes back."),
    "leave": Outlook(0.1, "It is under load, and the tower may tip once the hand lets go."),
}


def force(state: State, block: BlockId) -> float:
    """Its reading. With none to trust, it counts as nearly as tight as a tap can tell."""
    return state.readings[block].force if _is_felt(state, block) else 0.8 * TAP_LIMIT


def is_loose(state: State, block: BlockId) -> bool:
    forces = sorted(reading.force for reading in state.readings.values())
    bare = forces[len(forces) // 8] if len(forces) >= ENOUGH_READINGS else BARE
    return force(state, block) < min(LOOSE * bare, 0.8 * TAP_LIMIT)


def is_spare(state: State, block: BlockId) -> bool:
    tower = state.tower
    mates = set(tower.level(tower.places[block].level)) - {block}
    slots = {tower.places[mate].slot for mate in mates}
    return 0 in slots or len(slots) == 2


def easing(state: State, block: BlockId) -> Outlook:
    if is_loose(state, block):
        return _without(state, block)
    how = "It felt tight, so" if _is_felt(state, block) else "Nobody has felt it lately. If tight,"
    drags = Outlook(force(state, block) / 2, f"{how} it may drag the tower along.")
    return worst(_without(state, block), drags)


def going_on(state: State, verb: str) -> Outlook:
    """For what is done with a block that is held, or once another player has let go."""
    if verb in ("wait", "touch"):
        return _TOUCHED if verb == "touch" else Outlook()
    block, is_loaded = state.tried[-1], rules.may_leave(state)
    if verb != "finish":
        return _UNDER_LOAD[verb] if is_loaded else Outlook()
    if state.pulls[block].stuck:
        return worst(_without(state, block), _FORCED)
    if is_loaded and not is_loose(state, block):
        return worst(_without(state, block), _UNDER_LOAD[verb])
    return _without(state, block)


def placing(state: State) -> dict[int, Outlook]:
    joints, balance, heights = _levels(state)
    site, outlooks = Site.of(state.tower, state.table.structure), {}
    misses = state.options.hand_error / (balance.loads[:, 0] + 1)
    for spot in open_spots(state):
        added = unit_loads(np.array(site.position(*SPOTS[spot])))
        is_under = np.arange(len(joints)) < state.tower.open_level
        margins = np.where(is_under, balance.margins_with(added), np.inf)
        outlooks[spot] = weakest(joints, margins, misses, SWAY * heights)
    return outlooks


def _without(state: State, block: BlockId) -> Outlook:
    if not is_spare(state, block):
        return _NOT_SPARE
    joints, balance, heights = _levels(state, block)
    return weakest(joints, np.where(heights > 0, balance.margins, np.inf), 0, DRAG * heights)


def _is_felt(state: State, block: BlockId) -> bool:
    return block in state.readings and state.progress.turn - state.readings[block].turn < STALE


def _levels(state: State, gone: BlockId | None = None) -> tuple[list[Joint], Balance, Floats]:
    """Each level's joint, how the blocks above bear across it, and how high they stand on it.

    Loads are counted in blocks, and heights in levels, since true ones would tell thin blocks.
    """
    structure = state.table.structure.without([] if gone is None else [gone])
    level = np.array([state.tower.places[block].level for block in structure.ids.tolist()])
    position, count = all_by_eye(structure.position[:, :2]), level.max() + 1
    joints, footings = [], np.zeros((count, 2, 4))
    for number in range(count):
        own = level == number
        name = f"the tower on level {number + 1}"
        joints.append(Joint(name, structure.ids[level == number + 1].tolist()))
        across = structure.rotation[own, :2, 1].mean(axis=0)
        sides = position[own] @ across
        footings[number, :, 0] = WIDTH / 2 - sides.min(), WIDTH / 2 + sides.max()
        footings[number, :, 1:3] = across, -across
    loads = (level > np.arange(count)[:, None]) @ unit_loads(position)
    return joints, Balance(loads, footings), THICKNESS * np.arange(count)[::-1]
