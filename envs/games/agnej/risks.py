"""What may go wrong with a move in Agnej, by the survey from which the hints come."""

import math
from functools import partial

import numpy as np
from scipy.special import erf

from teeter.envs.arrays import Floats
from teeter.envs.games.agnej import offers, rules
from teeter.envs.games.agnej.carry import GRIP_FORCE, GRIP_TORQUE
from teeter.envs.games.agnej.field import THICKNESS, WIDTH, off_field
from teeter.envs.games.agnej.offers import Hold
from teeter.envs.games.agnej.state import Phase, State
from teeter.envs.games.agnej.survey import (
    Survey,
    in_the_way,
    least_margin_under,
    riders_of,
    set_on,
    survey_of,
)
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.loads import joints_of
from teeter.envs.geometry.nudging import NUDGE, nudge_direction
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.render import risks
from teeter.envs.render.guide import Outlook, counted
from teeter.envs.render.risks import A_GAMBLE, SWAY, Joint, weakest, worst

# Radians. The spread of the hand's tilt under a newton, fitted to the odds of the carry.
WOBBLE = 0.084


def arrival(
    riders: Floats, tips_at: Floats, off_centre: Floats | float, mass: float, gravity: float
) -> Floats:
    """The chance that the hand's tilt stays within what the riders and the grip can bear."""
    weight = (riders + 1) * mass * gravity
    slips_at = (GRIP_TORQUE / weight - off_centre) / ((riders + 1) * THICKNESS / 2)
    bearable = np.minimum(tips_at, slips_at).clip(0)
    odds: Floats = erf(bearable / (WOBBLE * np.sqrt(2 * weight))) ** 2 * (weight < GRIP_FORCE)
    return odds


def placing(state: State) -> dict[int, Outlook]:
    structure, turn, spots = state.table.structure, state.turn, rules.offered_spots(state)
    if turn.target == TABLE:
        return {}
    survey, miss = structure.derived(_survey, state.table.supports), state.options.hand_error
    pieces = [(spots.position, spots.rests_on)]
    if turn.hold in (Hold.PAIR_LEFT, Hold.PAIR_RIGHT):
        beside = spots.position + offers.partner_offset(spots, turn.hold)
        pieces.append((beside, contacts(structure, beside, spots.heading, spots.half)[0]))
    layers = 2 if turn.hold == Hold.STACKED else 1
    length, width, _ = spots.half.tolist()
    lie = math.cos(spots.heading), math.sin(spots.heading), length, width
    joints = [*risks.numbered(structure, "block"), Joint("the block in hand")]
    balance, outlooks = Balance(survey.loads, survey.footings), {}
    for spot in spots.open:
        added, own = np.zeros((len(structure), 3)), math.inf
        for centres, rests_on in pieces:
            (x, y, z), mass = centres[spot].tolist(), layers * spots.piece.mass
            own = min(own, set_on((x, y, *lie), mass, structure.solids, rests_on[spot], added))
        least_margin_under(survey, added)  # It passes the added weight down.
        shares = added[:, 0] / (survey.loads[:, 0] + added[:, 0])
        margins = np.append(np.where(shares > 0, balance.margins_with(added), np.inf), own)
        heights = z + layers * spots.half[2] - np.append(structure.bottom, z)
        outlooks[spot] = weakest(joints, margins, miss * np.append(shares, 1), SWAY * heights)
    return outlooks


def carrying(state: State, way: int) -> Outlook:
    structure, supports = state.table.structure, state.table.supports
    row, survey = structure.row(state.turn.target), structure.derived(_survey, supports)
    lifting = structure.derived(_lifting, supports, row, state.options.gravity)
    if in_the_way(structure.solids, survey.carries[row], row, way, WIDTH):
        return worst(
            lifting, Outlook(A_GAMBLE, "Blocks stand in that way, and it may strike them.")
        )
    return lifting


def nudging(state: State, verb: str) -> Outlook:
    structure, supports, block = state.table.structure, state.table.supports, state.turn.nudged
    pushed = structure.only([block]).shifted(nudge_direction(structure, block, verb) * NUDGE)
    is_out = off_field(pushed, range(state.options.players), state.options.field_size - 2 * EYE)
    if is_out and state.phase != Phase.BUILD_DOWN:
        return Outlook(1, "It would push a foundation off the field.")
    balance_of = partial(_balance, supports=supports)
    return risks.nudging(structure, supports, block, verb, balance_of, "block")


def _lifting(structure: Structure, supports: Supports, row: int, gravity: float) -> Outlook:
    """What may go wrong with a carry, whichever way it goes."""
    survey, joints = structure.derived(_survey, supports), joints_of(structure, supports)
    riders, shared, tilts = riders_of(structure.solids, joints, survey)
    if shared[row]:
        return Outlook(1, "A block on it also rests on one that stays behind, and would tip.")
    mass = float(structure.mass[row])
    if (riders[row] + 1) * mass * gravity >= GRIP_FORCE:
        return Outlook(1, f"With {counted(riders[row], 'rider')}, it is too heavy for the hand.")
    bears_at = survey.loads[row, 1:] / survey.loads[row, 0]
    off_centre = float(np.linalg.norm(bears_at - structure.position[row, :2]))
    risk = 1 - float(arrival(riders[row], tilts[row], off_centre, mass, gravity))
    wobble = Outlook(risk, f"The hand's wobble tips such a load {round(100 * risk)} times in 100.")
    stays, stump = ~survey.carries[row], Outlook()
    if (is_under := survey.carries[stays, row]).any():
        left = structure.where(stays)
        margins = np.where(is_under, _balance(left, supports).margins, np.inf)
        stump = weakest(
            risks.numbered(left, "block"), margins, 0, SWAY * (left.top.max() - left.bottom)
        )
    return worst(wobble, stump) if wobble.is_risky else stump


def _survey(structure: Structure, supports: Supports) -> Survey:
    return survey_of(structure.solids, joints_of(structure, supports))


def _balance(structure: Structure, supports: Supports) -> Balance:
    survey = _survey(structure, supports)
    return Balance(survey.loads, survey.footings)
