"""Agnej, explained to a person."""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.games.agnej import risks, rules
from teeter.envs.games.agnej.field import LENGTH, WAY_NAMES, WAYS, distances_out, off_field
from teeter.envs.games.agnej.offers import STANCES, Hold
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.rules import BLOCKS_A_TURN
from teeter.envs.games.agnej.state import Decision, Outcome, Phase, State
from teeter.envs.geometry.block import TABLE, BlockId
from teeter.envs.geometry.nudging import MAX_NUDGES, NUDGES
from teeter.envs.geometry.placements import Posture, grid
from teeter.envs.render.guide import (
    RISKY,
    Account,
    Arrow,
    Guide,
    Outlook,
    Preview,
    Prompt,
    Role,
    counted,
    nudge_preview,
    player,
)
from teeter.envs.spaces.layout import Move

# m. The arrows of a carry start this far from the block's middle.
_RING = 0.045
# m. A foundation this far from the others leaves room to carry past it.
_ELBOW_ROOM = 0.1
_DONE = {
    "propose": "Proposed to end the build-up.",
    "agree": "Voted to end the build-up.",
    "refuse": "Voted to go on building.",
    "pass": "Passed.",
    "buy_one": "Bought a block, for a point.",
    "buy_two": "Bought two blocks, for two points.",
}


def ask(state: State, planned: State) -> Prompt:
    match state.progress.decision:
        case Decision.VOTE:
            proposer = player(state.proposers[-1])
            return Prompt(f"{proposer} wants to stop building and start taking. Do you agree?")
        case Decision.BUY if not state.bank:
            return Prompt("Your pile is empty, and so is the bank.")
        case Decision.BUY:
            sentence = "Your pile is empty. Blocks from the bank cost a point each."
            return Prompt(sentence, [f"{counted(state.bank, 'block')} in the bank"])
    if state.phase == Phase.BUILD_DOWN:
        return _ask_to_remove(state, planned.turn.target)
    if state.phase == Phase.FOUNDATIONS:
        return Prompt("Set your foundation anywhere on the green field.", centre=_clearing(state))
    structure, turn, target = state.table.structure, state.turn, planned.turn.target
    if state.progress.decision == Decision.TARGET:
        sentence, mark = (
            f"Place a block on block {target}, or click another to build on.",
            "building on",
        )
    elif _is_required(state):
        sentence, mark = f"Place a block on block {target}, which was placed last.", "must build on"
    else:
        sentence, mark = f"Place a block on block {target}, the only one with room.", "building on"
    to_place = min(BLOCKS_A_TURN - turn.placed, state.bank + state.piles[state.progress.mover])
    facts = [f"{counted(to_place, 'block')} to place", _nudges_left(state)]
    if target == TABLE:
        return Prompt(sentence, facts)
    row = structure.row(target)
    centre, along = structure.position[row], float(structure.heading[row])
    return Prompt(sentence, facts, {target: mark}, centre=centre, along=along)


def preview(state: State, move: Move) -> Preview:
    (verb, row), structure, turn = move, state.table.structure, state.turn
    match verb:
        case "target":
            is_covered = any(row in below for below in state.table.supports.values())
            height = float(structure.top[structure.row(row)])
            return Preview(Role.TARGET, blocks=[row], rank=-height - is_covered)
        case "take":
            return Preview(Role.TARGET, blocks=[row], rank=float(structure.top[structure.row(row)]))
        case "region":
            return Preview(Role.STEP)
        case "nudge":
            return Preview(Role.STEP, rank=None)
        case "carry":
            held = structure.only([turn.target])
            return Preview(
                label=WAY_NAMES[row].capitalize(),
                confirm="Carry it off",
                words=f"carry block {turn.target} off to the {WAY_NAMES[row]}",
                arrow=Arrow(held.position[0] + _RING * WAYS[row], WAYS[row]),
                outlook=risks.carrying(state, row),
                rank=-float(distances_out(held, state.options.field_size)[row]),
            )
        case "propose":
            note = "You may propose this once in a game. If all agree, the taking starts."
            return Preview(label="Propose to stop building", note=note, rank=None)
        case _ if verb in NUDGES:
            nudge = nudge_preview(structure, turn.nudged, verb, "block", risks.nudging(state, verb))
            binds = state.phase == Phase.BUILD_DOWN and not turn.nudges
            return nudge._replace(note=f"You must then take block {turn.target}." * binds)
        case "pass" if state.progress.decision != Decision.BUY:
            # So it is set up only in place of a move that would be warned of.
            return Preview(outlook=Outlook(RISKY))
        case _ if verb in _DONE:
            return Preview(rank=int(verb in ("pass", "refuse")))
    posture, angle = STANCES[row]
    hold = list(Hold).index(Hold(verb))
    traits = {"turn": round(math.degrees(angle)), "posture": int(posture), "hold": hold}
    return Preview(Role.STANCE, rank=None if hold else int(posture == Posture.FLAT), traits=traits)


def refusal(state: State, block: BlockId) -> str:
    decision, target = state.progress.decision, state.turn.target
    if decision in (Decision.VOTE, Decision.BUY):
        return "First answer with one of the buttons."
    if decision == Decision.CARRY:
        return f"You are bound to block {target}."
    if state.phase == Phase.FOUNDATIONS:
        return "A foundation goes on the field itself."
    if decision != Decision.TARGET and _is_required(state):
        return f"The first block of a turn must go on block {target}, which was placed last."
    return f"There is no room on block {block}."


def nudge_refusal(state: State, block: BlockId) -> str:
    if state.phase == Phase.BUILD_DOWN and block == state.turn.target:
        return "That is the block that you are taking."
    if state.phase == Phase.BUILD_DOWN and not rules.may_nudge(state):
        return f"You would push with block {state.turn.target}, but it has another on it."
    return f"There is no room to reach a side of block {block}."


def tell(before: State, move: Move, after: State) -> Account:
    lines, verb = [], move.verb
    if verb in _DONE:
        lines.append(_DONE[verb])
    if verb in NUDGES:
        lines.append(f"Nudged block {before.turn.nudged} {verb.removeprefix('nudge_')}.")
    elif verb == "nudge" and after.turn.nudges > before.turn.nudges:
        lines.append(f"Nudged block {move.row}.")
    if new := range(len(before.placers), len(after.placers)):
        target = move.row if verb == "target" else before.turn.target
        blocks = f"block {new[0]}" if len(new) == 1 else f"blocks {new[0]} and {new[1]}"
        where = "the field, as a foundation" if target == TABLE else f"block {target}"
        lines.append(f"Put {blocks} on {where}.")
    if verb == "carry":
        taken, points = before.turn.target, after.carried - before.carried
        riders = f", with {counted(points - 1, 'rider')}" * (points > 1)
        carried = f"Carried block {taken} off to the {WAY_NAMES[move.row]}{riders}"
        lines.append(
            f"{carried}: {counted(points, 'point')}." if points else f"Lifted block {taken}."
        )
    if after.phase == Phase.BUILD_DOWN != before.phase:
        why = "All voted for it" if verb == "agree" else "No blocks are left"
        why = "Everyone has passed" if after.passes == after.options.players else why
        first = player(after.placers[-1])
        lines.append(f"{why}, so the build-up is over. {first} placed last, and takes first.")
    ending = after.progress.ending
    if ending is None or not after.progress.is_decided or ending.outcome == Outcome.CLEARED:
        return Account(lines)
    if after.options.buy_in:
        lines += _shares(before, after)
    if ending.outcome != Outcome.OFF_FIELD:
        return Account(lines)
    structure, size = after.table.structure, after.options.field_size
    out = [block for block in range(after.options.players) if off_field(structure, [block], size)]
    return Account(lines, dict.fromkeys(out, "off the field"))


def rules_for(options: AgnejOptions) -> list[str]:
    left_over = "the player at fault" if options.remainder == "culprit" else "the bank"
    buy_in = [
        f"{opening(options)} The rest are the bank's. With an empty pile, you may buy blocks at a "
        "point each. You may pass in place of a turn, or of buying its second block. A whole round "
        "of passes ends the build-up.",
        "After a fault, the blocks that stood before it are split evenly among the other players, "
        f"as points. The remainder goes to {left_over}.",
    ]
    return [
        "Build a structure together, and then take it apart for points.",
        "First, each player sets one block on the field, as a foundation."
        + " The starter is drawn by lot." * (options.players > 2)
        + " Play goes from higher seats to lower ones." * (options.direction != "clockwise"),
        "In the build-up, a turn places two blocks: the first on the block that was placed last, "
        "if it has room, and the second on any block. You may also put both down at once.",
        "The build-up ends when no blocks are left, or when all vote for it. Once everyone has had "
        "a turn of build-up, you may propose that vote at the start of your turn, once in a game.",
        "In the build-down, whoever placed last takes first. A turn carries one block off the "
        "field. It scores a point, and so does each block that rides along on it. The hand wobbles "
        "more under a heavy load. When the field is cleared, most points win.",
        "Twice in a turn, you may nudge a standing block by 5 mm. You push with the block in hand, "
        "so in the build-down it must be a bare one.",
        "You lose by a fault: if a block falls or leans in your turn, if you lift a load that is "
        "too heavy for the hand, or if you push a foundation off the field before the build-down. "
        + ("Of the others, most points win." if options.players > 2 else "The other player wins."),
        *buy_in * bool(options.buy_in),
    ]


def opening(options: AgnejOptions) -> str:
    stake = counted(options.buy_in, "point")
    return f"Each player paid {stake} for as many blocks of their own." * bool(options.buy_in)


def _shares(before: State, after: State) -> list[str]:
    """Who got the blocks that stood before a fault."""
    gains = np.subtract(after.progress.scores, before.progress.scores).tolist()
    stood, culprit = len(before.table.structure), before.progress.mover
    lines = [f"The {counted(stood, 'block')} that stood {'was' if stood == 1 else 'were'} split."]
    for seat in [*before.progress.others(culprit), culprit]:
        got = f"{player(seat)} got {counted(gains[seat], 'point')}"
        lines += [f"{got}{', the remainder' * (seat == culprit)}."] * bool(gains[seat])
    kept = stood - sum(gains)
    return lines + [f"The bank got the remainder of {kept:g}."] * bool(kept)


def _clearing(state: State) -> Floats:
    """The point nearest to the middle of the field that has elbow room, or else the most room."""
    steps = np.linspace(-1, 1, 9) * max(0, state.options.field_size / 2 - LENGTH / 2)
    points, others = grid(steps, steps), state.table.structure.position[:, :2]
    room = np.linalg.norm(points[:, None] - others, axis=2).min(axis=1, initial=_ELBOW_ROOM)
    # Of points that are as good, those toward the north-east are beside the others in view.
    nearness = points.sum(axis=1) / 2 - np.linalg.norm(points, axis=1)
    best: Floats = points[(room + 1e-3 * nearness).argmax()]
    return np.append(best, 0)


def _ask_to_remove(state: State, block: BlockId) -> Prompt:
    load = len(rules.standing_on(block, state.table.supports))
    facts = [f"{counted(load, 'block')} on it"]
    if not load:
        facts.append(_nudges_left(state))
    if state.progress.decision == Decision.CARRY:
        sentence = f"You are bound to block {block}. Choose a way to carry it off."
        return Prompt(sentence, facts, {block: "bound to"})
    sentence = f"Carry block {block} off, or click another. It and each rider score a point."
    return Prompt(sentence, facts, {block: "taking"})


def _is_required(state: State) -> bool:
    return not state.turn.placed and state.turn.target == state.last_placed


def _nudges_left(state: State) -> str:
    return f"{counted(MAX_NUDGES - state.turn.nudges, 'nudge')} left"


GUIDE = Guide(
    ask,
    preview,
    refusal,
    nudge_refusal,
    tell,
    rules_for,
    opening=opening,
    outlooks=risks.placing,
    endings={
        Outcome.CLEARED: "The field is cleared, and most points win.",
        Outcome.FALL: "{} let a block fall.",
        Outcome.DROP: "{} lifted more than the hand could hold.",
        Outcome.OFF_FIELD: "{} pushed a foundation off the field.",
    },
    compass={"east, +x": 0, "north, +y": 90, "west": 180, "south": 270},
    numbered=lambda block: block >= 0,
)
