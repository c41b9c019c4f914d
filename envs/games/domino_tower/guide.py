"""The domino tower, explained to a person."""

import math

from teeter.envs.games.domino_tower import fouls, risks, rules
from teeter.envs.games.domino_tower.offers import ACROSS, STANCES, UPRIGHT
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STOREY_HEIGHT, Tunnel, roof, top_two, walls
from teeter.envs.games.domino_tower.rules import Decision, Outcome, State
from teeter.envs.games.domino_tower.taking import LIFT, PULLS, path_out
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.nudging import MAX_NUDGES, NUDGES
from teeter.envs.render.guide import (
    Account,
    Guide,
    Preview,
    Prompt,
    Role,
    arrow_from,
    counted,
    nudge_preview,
)
from teeter.envs.spaces.layout import Move

_TAKES = {LIFT: "Lift it", "pull_forward": "Pull forward", "pull_back": "Pull back"}


def ask(state: State, planned: State) -> Prompt:
    structure, turn = state.table.structure, planned.turn
    if state.progress.decision == Decision.TAKE:
        assert state.last_placed is not None
        sentence = "The pile is empty. Take this stick out to place it again, or click another."
        return Prompt(sentence, marks={state.last_placed: "placed last"})
    facts = [f"{counted(MAX_NUDGES - turn.nudges, 'nudge')} left"] * bool(state.placed)
    if turn.origin is not None and state.options.must_rise:
        facts.append("it must end higher than it was")
    if turn.storey is not None:
        tunnel = Tunnel.of(structure, turn.storey)
        sentence = f"Push your stick through the tunnel of storey {turn.storey + 1}."
        sentence += " Or click a stick to build on it." if state.placed else " Keep it balanced."
        return Prompt(sentence, facts, centre=tunnel.middle, along=tunnel.heading)
    if turn.target is None:
        return Prompt("Your stick fits nowhere. Nudge another to make room for it.", facts)
    row = structure.row(turn.target)
    return Prompt(
        f"Balance your stick on stick {turn.target}, or click another to build on.",
        facts,
        {turn.target: "building on"},
        centre=structure.position[row],
        along=float(structure.heading[row]),
    )


def preview(state: State, move: Move) -> Preview:
    (verb, row), structure = move, state.table.structure
    if verb == "through":
        # Tunnels are offered before any stick, and the lower one first.
        dominoes = [*walls(row), *roof(row)]
        return Preview(Role.TARGET, f"Tunnel of storey {row + 1}", blocks=dominoes, rank=100 - row)
    if verb == "on":
        return Preview(Role.TARGET, blocks=[row], rank=-float(structure.top[structure.row(row)]))
    if verb == "stance":
        traits = {"turn": round(math.degrees(STANCES[row].turn)), "posture": int(row == UPRIGHT)}
        return Preview(Role.STANCE, rank=int(row == ACROSS), traits=traits)
    if verb in NUDGES:
        return nudge_preview(structure, row, verb, "stick", risks.nudging(state, row, verb))
    return Preview(
        label=_TAKES[verb],
        confirm="Take it out",
        words=f"lift stick {row} out" if verb == LIFT else f"pull stick {row} out {verb[5:]}",
        blocks=[row],
        arrow=arrow_from(structure, row, path_out(structure, row, verb)[0]),
        outlook=risks.taking(state, row, verb),
        note="Once out, it cannot go back.",
        rank=int(verb == LIFT) - float(structure.position[structure.row(row), 2]),
    )


def refusal(state: State, block: BlockId) -> str:
    if state.progress.decision == Decision.TAKE:
        if block == state.last_placed:
            return "The stick that was placed last may not be taken."
        is_stick = block < MAX_STICKS
        return "That stick has nowhere else to go." if is_stick else "Only sticks can be taken."
    if block < MAX_STICKS:
        higher = state.turn.origin is not None and state.options.must_rise
        return f"Stick {block} has no free spot{' that is high enough' * higher}."
    storey = (block - MAX_STICKS) // 4
    if storey not in top_two(state.options):
        return "A stick may only go through the top two storeys, or on another stick."
    if storey in state.through.values():
        return "That tunnel has its stick already, and no stick may rest on the roof."
    return "Your stick cannot go through that tunnel now."


def nudge_refusal(state: State, block: BlockId) -> str:
    if block < MAX_STICKS:
        return f"There is no room to reach a side of stick {block}."
    return "Only sticks can be nudged."


def tell(before: State, move: Move, after: State) -> Account:
    (verb, row), lines = move, []
    stick = row if verb in _TAKES else before.turn.stick
    if verb in _TAKES:
        lines.append(f"{'Pulled' if verb in PULLS else 'Lifted'} stick {row} out.")
    elif verb in NUDGES:
        lines.append(f"Nudged stick {row} {verb.removeprefix('nudge_')}.")
    if stick is not None and after.last_placed == stick != before.last_placed:
        target = row if verb == "on" else before.turn.target
        if stick in after.through:
            lines.append(f"Pushed stick {stick} through storey {after.through[stick] + 1}.")
        else:
            lines.append(
                f"Put stick {stick} on {'another' if target is None else f'stick {target}'}."
            )
    if before.placed < after.placed == after.options.sticks and not after.progress.ending:
        lines.append("The pile is empty. From now on, a turn moves a stick.")
    outcome = after.progress.ending.outcome if after.progress.ending else None
    if outcome == Outcome.WEDGED:
        structure = after.table.structure
        wedged = min(after.through, key=lambda each: structure.up[structure.row(each), 2])
        return Account([*lines, f"Stick {wedged} wedged in its tunnel."], {wedged: "wedged"})
    if outcome != Outcome.FOUL:
        return Account(lines)
    if resting := fouls.on_the_roof(after.table.supports, after.options.storeys):
        lines.append(f"Stick {resting[0]} came to rest on the roof.")
        return Account(lines, dict.fromkeys(resting, "on the roof"))
    moved = rules.moved_sticks(after)
    lines.append(f"The turn moved {len(moved)} other sticks, and may move {fouls.MAX_MOVED}.")
    return Account(lines, dict.fromkeys(moved, "moved"))


def rules_for(options: DominoTowerOptions) -> list[str]:
    again = "at least 15 mm higher" if options.must_rise else "somewhere else"
    return [
        "Take turns to balance a stick on the tower of dominoes.",
        "A stick goes through the tunnel of one of the top two storeys, or on other sticks, "
        "upright or lying. Each tunnel takes one stick, and no stick may rest on the roof.",
        "A stick that lies on a lying stick must cross it. "
        + "So must an arch that stands on another arch. " * options.limit_arches
        + "Many of the spots that are allowed will not hold, so mind the balance of all that is "
        "underneath.",
        "Twice in a turn, you may first nudge a stick by 5 mm.",
        f"Once the pile is empty, a turn takes a stick out and places it {again}. "
        "It may not be the stick that was placed last.",
        "You lose if anything falls or leans in your turn, if a stick tips and wedges in its "
        "tunnel, or if you have no move. You also lose by a foul: a stick comes to rest on the "
        "roof, or your turn moves more than two other sticks. All the others win.",
    ]


GUIDE = Guide(
    ask,
    preview,
    refusal,
    nudge_refusal,
    tell,
    rules_for,
    endings={
        Outcome.FALL: "{} let a piece fall.",
        Outcome.FOUL: "{} made a foul.",
        Outcome.NO_MOVE: "{} had no move left.",
        Outcome.WEDGED: "{} let a stick tip until it wedged in its tunnel.",
    },
    score="turns completed",
    heights=lambda options: {str(n + 1): (n + 0.4) * STOREY_HEIGHT for n in range(options.storeys)},
    outlooks=risks.placing,
    numbered=lambda block: 0 <= block < MAX_STICKS,
)
