"""Wreck That Tower in words and pictures."""

from teeter.envs.games.wreck_that_tower.cards import CARDS
from teeter.envs.games.wreck_that_tower.guide import GUIDE
from teeter.envs.games.wreck_that_tower.options import MAX_SEATS, WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import BASE, SIDES, SPOTS, STANCES
from teeter.envs.games.wreck_that_tower.rules import Decision, State
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.views import Colour
from teeter.envs.render.wording import Wording
from teeter.envs.spaces.layout import Move

_BASE_COLOUR = (0.36, 0.24, 0.17)
_PLAYERS = tuple(f"player_{seat}" for seat in range(MAX_SEATS))


def describe(state: State, move: Move) -> str:
    match move.verb:
        case "pick":
            words = {Decision.DRAFT: "draft", Decision.SWAP: "swap the top block for"}
            verb = words.get(Decision(state.progress.decision), "pick")
            return f"{verb} a {_kinds(state.options)[move.row]}"
        case "hold":
            return f"hold it {STANCES[move.row]}"
        case "place":
            along, across = SPOTS[move.row]
            if not (along or across):
                return "set it on the centre"
            return f"set it {along:+z.0%} along and {across:+z.0%} across"
        case "swing":
            return f"swing the ball at the {SIDES[move.row]} side"
        case "remove":
            several = state.progress.decision == Decision.REMOVE and state.to_go > 1
            return f"remove the top {state.to_go} blocks" if several else "remove the top block"
    return "pass, since the tower is empty"


def caption(state: State) -> dict[str, str]:
    owners = ("team A", "team B") if state.options.teams else _PLAYERS
    hands = zip(owners, state.hands, strict=False)
    counts = {f"{owner} holds": str(len(hand)) for owner, hand in hands}
    if state.card is None:
        return {"blocks left to draft": str(len(state.pile)), **counts}
    order = {"players in order": ", ".join(map(str, state.lot))} if state.lot else {}
    return {"card": state.card.label, **order, **counts}


def colours(state: State) -> dict[int, Colour]:
    return {BASE: _BASE_COLOUR}


def _kinds(options: WreckOptions) -> list[str]:
    """Kinds that differ only in their masses are numbered."""
    names = [piece.label for piece in options.blocks]
    return [name + f", kind {n + 1}" * (names.count(name) > 1) for n, name in enumerate(names)]


_KEY = """Block 0 is the base. East is the way of its heading, and north is to the left of that. \
"Turned" is from the top block's heading. A cylinder is named by its diameter and its height."""
_QUESTIONS = {
    "draft": "Take a block from the pile.",
    "block": "Choose the block to place next.",
    "swap": "Choose the block that will replace the top one.",
    "stance": "Choose how to hold the block.",
    "spot": "Choose where your block's centre goes, measured from the centre of the top block.",
    "remove": "Your card takes blocks off the tower.",
    "side": "Choose the side of the base to strike. What falls goes to your opponents.",
    "pass": "The tower is empty, so there is nothing to do.",
}
WORDING = Wording(
    lambda seen, decision: _QUESTIONS[decision],
    _KEY,
    lengths=("height", "top_extent", "lean"),
    implied=("stance.turn", "kind.size", "kind.round", "side.direction"),
    names=lambda options: {
        **dict.fromkeys(("hands", "in_hands"), ()),
        **dict.fromkeys(("card", "discards", "next_card"), tuple(card.label for card in CARDS)),
        "kind": _kinds(options),
        "stance": STANCES,
        "side": SIDES,
    },
)
PRESENTER = Presenter(describe, GUIDE, caption, colours, wording=WORDING)
