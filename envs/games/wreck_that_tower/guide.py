"""Wreck That Tower, explained to a person."""

import math
from collections import Counter
from collections.abc import Iterable

from teeter.envs.games.wreck_that_tower import rules
from teeter.envs.games.wreck_that_tower.column import Column
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import BASE, BASE_SIZE, SIDES, STANCES
from teeter.envs.games.wreck_that_tower.rules import Decision, Outcome, State
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footprints import all_by_eye
from teeter.envs.render.guide import (
    Account,
    Arrow,
    Guide,
    Outlook,
    Preview,
    Prompt,
    Role,
    counted,
    player,
)
from teeter.envs.render.risks import SWAY, Joint, weakest, worst
from teeter.envs.spaces.layout import Move

# m. The arrow of a swing starts this far from the base.
_RUN_UP = 0.04
_PLURALS = {"box": "boxes", "cylinder": "cylinders"}


def ask(state: State, planned: State) -> Prompt:
    own = state.pool(state.progress.mover)
    others = [pool for pool in range(len(state.hands)) if pool != own]
    holdings = [
        f"{_owner(state, pool)} holds {_names(state, state.hands[pool])}." for pool in others
    ]
    return _ask(state)._replace(details=holdings)


def _ask(state: State) -> Prompt:
    if state.card is None:
        sentence = f"Take a block from the pile. You hold {_names(state, state.hand)}."
        return Prompt(sentence, [f"{counted(len(state.pile), 'block')} in the pile"])
    drew, held = f"Your card is {state.card.label}.", f"{counted(len(state.hand), 'block')} in hand"
    match state.progress.decision:
        case Decision.SIDE:
            sentence = "Choose the side of the base to strike. What falls goes to your opponents."
            return Prompt(f"{drew} {sentence}", [held])
        case Decision.PASS:
            return Prompt(f"{drew} The tower is empty, so there is nothing to do.", [held])
        case Decision.REMOVE:
            sentence = f"{drew} You must take {counted(state.to_go, 'block')} off the tower."
            return Prompt(sentence, [held], dict.fromkeys(state.tower[-state.to_go :], "comes off"))
        case Decision.SWAP:
            sentence = f"{drew} Choose the block that will replace the top one."
            return Prompt(sentence, [held], {state.top: "comes off"})
    structure = state.table.structure
    row = structure.row(state.top)
    return Prompt(
        f"{drew} Set a block on {'top of the tower' if state.tower else 'the base'}.",
        [f"{counted(state.to_go, 'block')} to place", held],
        {state.top: ""},
        centre=structure.position[row],
        along=float(structure.heading[row]),
    )


def preview(state: State, move: Move) -> Preview:
    (verb, row), decision = move, state.progress.decision
    if verb == "pick":
        kind = state.options.blocks[row]
        count = sum(state.kinds[block] == row for block in state.pile or state.hand)
        picked = Preview(label=f"{kind.label} ({count})", piece=kind.block())
        if decision == Decision.SWAP:
            note = "The top block comes off at once. You must then place this one."
            return picked._replace(confirm="Swap them", outlook=_lifting(state), note=note)
        if decision == Decision.DRAFT:
            return picked._replace(confirm="Take it")
        return picked._replace(role=Role.PIECE)
    if verb == "remove":
        confirm = "Take it off" if state.to_go == 1 else "Take them off"
        return Preview(confirm=confirm, outlook=_lifting(state))
    if verb == "hold":
        posture, angle = STANCES[row]
        traits = {"turn": round(math.degrees(angle)), "posture": int(posture)}
        return Preview(Role.STANCE, traits=traits)
    if verb == "swing":
        structure, outward = state.table.structure, rules.side_direction(state, row)
        start = structure.position[structure.row(BASE)] + (BASE_SIZE[0] / 2 + _RUN_UP) * outward
        arrow = Arrow(start, -outward)
        return Preview(label=SIDES[row].capitalize(), confirm="Swing the ball", arrow=arrow)
    return Preview(label="Pass")


def outlooks(state: State) -> dict[int, Outlook]:
    spots, column = state.spots, _column(state, len(state.tower))
    assert spots is not None
    mass, tops = spots.piece.mass, column.position[:, 2] + column.half[:, 2]
    misses = state.options.hand_error * mass / (column.balance.loads[:, 0] + mass)
    sways = SWAY * (tops[-1] + spots.half[2] - tops)
    joints = [*_joints(state), Joint("the block in hand")]
    margins = column.margins_with(mass, spots.position[:, :2])
    return {spot: weakest(joints, margins[spot], misses, sways) for spot in spots.open}


def refusal(state: State, block: BlockId) -> str:
    if state.progress.decision in (Decision.BLOCK, Decision.STANCE, Decision.SPOT):
        return "A block can only go on the top of the tower."
    return "Choose with the buttons: the tower itself cannot be picked."


def tell(before: State, move: Move, after: State) -> Account:
    decision, mover = before.progress.decision, before.progress.mover
    gains = [
        [block for block in now if block not in was]
        for was, now in zip(before.hands, after.hands, strict=True)
    ]
    own = gains[before.pool(mover)]
    lines, fallen = [], [block for block in before.tower if block not in after.tower]
    match decision:
        case Decision.DRAFT:
            lot = f"The lot gave this order of play: {', '.join(map(player, after.lot))}."
            return Account([f"Took {_names(after, own)} from the pile.", *[lot] * bool(after.lot)])
        case Decision.PASS:
            return Account(["Passed, since the tower was empty."])
        case Decision.SIDE:
            swung = f"Swung the ball at the {SIDES[move.row]} side."
            lines = [swung] if fallen else [swung, "Nothing fell."]
        case Decision.REMOVE | Decision.SWAP:
            # Blocks are lifted from the top down, so whatever went besides them fell.
            lifted = before.tower[::-1][: before.to_go]
            lifted = [block for block in lifted if block in own]
            lines = [f"Took {_names(after, lifted)} off the top."]
            fallen = [block for block in fallen if block not in lifted]
        case Decision.SPOT:
            assert before.chosen is not None
            lines = [f"Placed {_names(after, [before.chosen])}."]
            fallen += [before.chosen] * (before.chosen not in after.tower)
    if fallen:
        lines.append(f"{counted(len(fallen), 'block')} fell.")
    for pool, hand in enumerate(after.hands):
        if got := [block for block in fallen if block in hand]:
            lines.append(f"{_owner(after, pool)} got {_names(after, got)}.")
    return Account(lines, dict.fromkeys(fallen, "fell"))


def rules_for(options: WreckOptions) -> list[str]:
    who = "team" if options.teams else "player"
    draft = (
        "First, the players take turns to pick their blocks from the pile. "
        "A lot then decides who starts, and the order of play."
    )
    return [
        f"The first {who} to have placed all their blocks, with the tower standing, wins.",
        *[draft] * (options.pools > 2),
        *["Partners share their blocks."] * options.teams,
        "Each turn draws a card. Place puts that many of your blocks on top of the tower, one at a "
        "time. Remove makes you take that many off it, into your hand. Swap replaces the top "
        "block with one of yours. If the tower is empty, Remove and Swap make you pass.",
        "If your own move brings blocks down, you take them all, and your turn ends.",
        "With a Wrecking Ball, you swing the ball at one side of the base. Whatever falls goes to "
        "your opponents"
        + (", one block at a time in the order of play." if options.pools > 2 else "."),
        "Blocks are named by their sizes in millimetres.",
    ]


def team(options: WreckOptions, seat: int) -> str:
    return f"Team {'AB'[seat % 2]}" if options.teams else ""


def _owner(state: State, pool: int) -> str:
    return team(state.options, pool) or player(pool)


def _column(state: State, height: int) -> Column:
    """The base, and this many of the blocks on it."""
    seen = state.table.structure
    rows = [seen.row(block) for block in [BASE, *state.tower[:height]]]
    shapes = seen.half[rows], seen.heading[rows], seen.cylinder[rows]
    return Column(all_by_eye(seen.position[rows]), *shapes, seen.mass[rows])


def _joints(state: State) -> list[Joint]:
    levels = enumerate(state.tower, 1)
    return [Joint(f"the block on level {level}", [block]) for level, block in levels]


def _lifting(state: State) -> Outlook:
    """The blocks come off one at a time, and each may have been a counterweight."""
    heights = range(len(state.tower) - state.to_go, len(state.tower))
    left = (_column(state, height).margins() for height in heights)
    return worst(*(weakest(_joints(state), each, 0, 0) for each in left))


def _names(state: State, blocks: Iterable[BlockId]) -> str:
    kinds = Counter(state.options.blocks[state.kinds[block]].label for block in blocks)
    *others, last = [_several(label, count) for label, count in kinds.items()] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def _several(label: str, count: int) -> str:
    size, _, shape = label.rpartition(" ")
    return f"a {label}" if count == 1 else f"{count} {_PLURALS[shape]} of {size}"


GUIDE = Guide(
    ask,
    preview,
    refusal,
    tell=tell,
    rules=rules_for,
    endings={Outcome.ALL_PLACED: "{} placed the last block in hand."},
    score="blocks shed",
    team=team,
    outlooks=outlooks,
    compass={side: 90 * number for number, side in enumerate(SIDES)},
)
