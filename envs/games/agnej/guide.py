"""Agnej, explained to a person."""

import math

import numpy as np

from teeter.envs.games.agnej import rules
from teeter.envs.games.agnej.field import WAY_NAMES, WAYS, distances_out, off_field
from teeter.envs.games.agnej.offers import STANCES, Hold
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.rules import BLOCKS_A_TURN
from teeter.envs.games.agnej.state import Decision, Outcome, Phase, State
from teeter.envs.geometry.block import TABLE, BlockId
from teeter.envs.geometry.nudging import MAX_NUDGES, NUDGES
from teeter.envs.render.guide import (
    Account,
    Arrow,
    Guide,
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
        return Prompt("Set your foundation anywhere on the green field.", centre=np.zeros(3))
    structure, turn, target = state.table.structure, state.turn, planned.turn.target
    if state.progress.decision == Decision.TARGET:
        sentence, mark = "Place a block on any other. Click the one to build on.", "building on"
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
            return Preview(Role.TARGET, blocks=[row], rank=row)
        case "take":
            return Preview(Role.TARGET, blocks=[row], rank=None)
        case "region" | "nudge":
            return Preview(Role.STEP)
        case "carry":
            held = structure.only([turn.target])
            return Preview(
                label=WAY_NAMES[row].capitalize(),
                confirm="Carry it off",
                words=f"carry block {turn.target} off to the {WAY_NAMES[row]}",
                arrow=Arrow(held.position[0] + _RING * WAYS[row], WAYS[row]),
                rank=-float(distances_out(held, state.options.field_size)[row]),
            )
        case "propose":
            warning = "You may propose this once in a game. If all agree, the taking starts."
            return Preview(label="Propose to stop building", warning=warning)
        case _ if verb in NUDGES:
            binds = f"After this nudge, you must take block {turn.target}."
            warning = binds if state.phase == Phase.BUILD_DOWN and not turn.nudges else ""
            return nudge_preview(structure, turn.nudged, verb, "block")._replace(warning=warning)
        case _ if verb in _DONE:
            return Preview()
    posture, angle = STANCES[row]
    hold = list(Hold).index(Hold(verb))
    traits = {"turn": round(math.degrees(angle)), "posture": int(posture), "hold": hold}
    return Preview(Role.STANCE, traits=traits)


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
    lines, mover, verb = [], before.progress.mover, move.verb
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
        lines.append(f"The build-up is over. {player(after.placers[-1])} takes first.")
    ending = after.progress.ending
    if ending is None or ending.outcome == Outcome.CLEARED:
        return Account(lines)
    for seat in after.progress.others(mover):
        if gain := after.progress.scores[seat] - before.progress.scores[seat]:
            lines.append(f"{player(seat)} got {counted(gain, 'block')} of the structure.")
    if ending.outcome != Outcome.OFF_FIELD:
        return Account(lines)
    structure, size = after.table.structure, after.options.field_size
    out = [block for block in range(after.options.players) if off_field(structure, [block], size)]
    return Account(lines, dict.fromkeys(out, "off the field"))


def rules_for(options: AgnejOptions) -> list[str]:
    buy_in = (
        f"Each player has paid {counted(options.buy_in, 'point')} for as many blocks of their own, "
        "and may buy more or pass. After a fall, the others share the blocks that stood as points."
    )
    return [
        "Build a structure together, and then take it apart for points.",
        "First, each player sets one block on the field, as a foundation."
        + " The starter is drawn by lot." * (options.players > 2),
        "In the build-up, a turn places two blocks: the first on the block that was placed last, "
        "and the second on any block. You may also put both down at once.",
        "When no blocks are left, or all vote for it, the build-down starts. A turn carries one "
        "block off the field. It scores a point, and so does each block that rides along on it. "
        "The hand wobbles more under a heavy load.",
        "Twice in a turn, you may nudge a standing block by 5 mm. You push with the block in hand, "
        "so in the build-down it must be a bare one.",
        "If a block falls or leans in your turn, you lose. Otherwise, most points win.",
        *[buy_in] * bool(options.buy_in),
    ]


def _ask_to_remove(state: State, block: BlockId) -> Prompt:
    if block == TABLE:
        return Prompt(
            "Click the block to carry off the field. It scores a point, and so does each block "
            "that rides along on it."
        )
    load = len(rules.standing_on(block, state.table.supports))
    facts = [f"{counted(load, 'block')} on it"]
    if not load:
        facts.append(_nudges_left(state))
    if state.progress.decision == Decision.CARRY:
        sentence = f"You are bound to block {block}. Choose a way to carry it off."
        return Prompt(sentence, facts, {block: "bound to"})
    sentence = f"Choose a way to carry block {block} off, or click another block."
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
    endings={
        Outcome.CLEARED: "The field is cleared, and most points win.",
        Outcome.FALL: "{} let a block fall.",
        Outcome.DROP: "{} lifted more than the hand could hold.",
        Outcome.OFF_FIELD: "{} pushed a foundation off the field.",
    },
    compass={"east, +x": 0, "north, +y": 90, "west": 180, "south": 270},
    numbered=lambda block: block >= 0,
)
