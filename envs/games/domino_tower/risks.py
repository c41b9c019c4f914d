"""What may go wrong with a move on the domino tower, by the survey from which the hints come."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from teeter.envs.games.domino_tower import rules
from teeter.envs.games.domino_tower.bans import Origin
from teeter.envs.games.domino_tower.offers import Offers
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import roof, sticks, top_two
from teeter.envs.games.domino_tower.rules import State
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.games.domino_tower.taking import LIFT, path_out
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.contacts import MIN_BEARING, contacts
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.structure import Structure
from teeter.envs.render import risks
from teeter.envs.render.guide import SAFE_ENOUGH, Outlook
from teeter.envs.render.risks import A_GAMBLE, SWAY, Joint, weakest, worst

# A spot is looked at again as if the hand had missed it by this many of its errors, each way.
_MISS = 2.5
_MISSES = _MISS * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
# The risk of a miss that catches on the roof, and of moving a load on a stick that is propped up.
_UNSURE = 0.1
_FOUL = "If the hand misses, the stick may catch on the roof, which loses."
_ROCKS = "A stick under it is only propped up by others, and may rock."


def placing(state: State) -> dict[int, Outlook]:
    return dict(_weighed(state.table.structure, rules.spots(state), state.options))


def taking(state: State, stick: BlockId, way: str) -> Outlook:
    """A stick must come out cleanly, be spared by the rest, and have somewhere to go."""
    structure, supports = state.table.structure, state.table.supports
    rest, path = structure.without([stick]), path_out(structure, stick, way)
    margins, was = survey(rest).margins, np.delete(survey(structure).margins, structure.row(stick))
    margins = np.where(np.abs(margins - was) > EYE / 10, margins, np.inf)
    sways = SWAY * (rest.top.max() - rest.bottom[: len(was)])
    spared = weakest(risks.numbered(rest, "stick"), margins, 0, sways)
    if any(stick in below for below in supports.values()):
        dragged = "Something rests on this stick, and would be dragged along or dropped."
        return Outlook(max(A_GAMBLE, spared.risk), dragged)
    if way != LIFT and risks.bumps(structure.only([stick]), rest, *path, berth=2 * EYE):
        return worst(spared, Outlook(A_GAMBLE, "It may run into something on its way out."))
    offered, least = Offers(state.options, supports, Origin.of(structure, stick)), 1.0
    filled = {storey for other, storey in state.through.items() if other != stick}
    for spots in _places(rest, offered, filled):
        least = min([least, *(each.risk for _, each in _weighed(rest, spots, state.options))])
        if least <= SAFE_ENOUGH:
            break
    placed = Outlook(least, "Once it is out, no spot for it is sure to hold.")
    return (
        worst(spared, placed) if placed.is_risky else spared._replace(risk=max(spared.risk, least))
    )


def nudging(state: State, stick: BlockId, verb: str) -> Outlook:
    standing = state.table.structure, state.table.supports
    return risks.nudging(*standing, stick, verb, lambda each: survey(each).balance, "stick")


def _places(structure: Structure, offered: Offers, filled: set[int]) -> Iterator[Spots]:
    for storey in set(top_two(offered.options)) - filled:
        yield offered.through(structure, storey)
    for target in offered.open_targets(structure):
        for stance in offered.open_stances(structure, target):
            yield offered.on(structure, target, stance)


def _weighed(
    structure: Structure, spots: Spots, options: DominoTowerOptions
) -> Iterator[tuple[int, Outlook]]:
    if not spots.fits.any():
        return
    seen, count = survey(structure), len(sticks(structure))
    after = seen.forecast(spots, spots.fits)
    margins = np.column_stack([after.margins, after.own])
    # A miss may also take the stick off a second support, or put it on one.
    aimed = spots.position[spots.fits]
    missed = (aimed[:, None] + options.hand_error * _MISSES).reshape(-1, 3)
    rests_on = contacts(structure, missed, spots.heading, spots.half)[0]
    landed = replace(spots, position=missed, rests_on=rests_on)
    feared = seen.forecast(landed, np.ones(len(missed), bool))
    least = np.column_stack([feared.margins, feared.own]).reshape(len(aimed), -1, count + 1)
    misses = (margins - least.min(axis=1)).clip(0) / _MISS
    is_felt = (after.shares > 0.05) | (least.min(axis=1)[:, :count] < seen.margins - EYE)
    is_felt |= spots.rests_on[spots.fits] @ seen.rests_on.T  # What shares a support is shaken.
    margins[:, :count][~is_felt] = np.inf
    rocks = (is_felt & (seen.margins < -EYE)).any(axis=1)
    joints = [*risks.numbered(structure, "stick")[:count], Joint("the stick in hand")]
    fouls, highest = _near_roof(structure, spots, options), structure.top.max()
    for case, spot in enumerate(spots.open):
        height = spots.position[spot, 2]
        heights = np.append(max(height, highest) - structure.bottom[:count], spots.half[2])
        outlook = weakest(joints, margins[case], misses[case], SWAY * heights)
        if (fouls[case] or rocks[case]) and outlook.risk < _UNSURE:
            outlook = outlook._replace(risk=_UNSURE, words=_FOUL if fouls[case] else _ROCKS)
        yield spot, outlook


def _near_roof(structure: Structure, spots: Spots, options: DominoTowerOptions) -> list[bool]:
    slabs = structure.only(roof(options.storeys - 1))
    position, height = spots.position[spots.fits], slabs.top.max() + spots.half[2]
    is_level = np.abs(position[:, 2] - height) < 2 * SAME_HEIGHT
    position[:, 2], berth = height, MIN_BEARING + _MISS * options.hand_error
    reaches = contacts(slabs, position, spots.heading, spots.half + np.array([berth, berth, 0]))[0]
    near: list[bool] = (is_level & reaches.any(axis=1)).tolist()
    return near
