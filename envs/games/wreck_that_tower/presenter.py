"""Wreck That Tower in words and pictures."""

from teeter.envs.games.wreck_that_tower.guide import GUIDE
from teeter.envs.games.wreck_that_tower.options import MAX_SEATS
from teeter.envs.games.wreck_that_tower.pieces import BASE, SIDES, SPOTS, STANCES
from teeter.envs.games.wreck_that_tower.rules import Decision, State
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.views import Colour
from teeter.envs.spaces.layout import Move

_BASE_COLOUR = (0.36, 0.24, 0.17)
_PLAYERS = tuple(f"player_{seat}" for seat in range(MAX_SEATS))


def describe(state: State, move: Move) -> str:
    match move.verb:
        case "pick":
            words = {Decision.DRAFT: "draft", Decision.SWAP: "swap the top block for"}
            verb = words.get(Decision(state.progress.decision), "pick")
            return f"{verb} a {state.options.blocks[move.row].label}"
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


PRESENTER = Presenter(describe, guide=GUIDE, caption=caption, colours=colours)
