"""Wreck That Tower, as the adapters see it."""

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import Block
from teeter.envs.core.game import Game
from teeter.envs.core.layout import Layout, Move, Sheet
from teeter.envs.core.picture import Colour
from teeter.envs.core.preview import Preview
from teeter.envs.physics.pendulum import RADIUS, PendulumTable
from teeter.envs.view.text import elevation
from teeter.envs.wreck_that_tower import observation, rules
from teeter.envs.wreck_that_tower.cards import CARDS
from teeter.envs.wreck_that_tower.options import MAX_SEATS, WreckOptions
from teeter.envs.wreck_that_tower.pieces import BASE, BASE_SIZE, SIDES, SPOTS, STANCES
from teeter.envs.wreck_that_tower.rules import Decision
from teeter.envs.wreck_that_tower.setup import fresh_table

_BASE_COLOUR = (0.36, 0.24, 0.17)
_PLAYERS = tuple(f"player_{seat}" for seat in range(MAX_SEATS))


class WreckThatTower(Game[WreckOptions]):
    Options = WreckOptions
    OUTCOMES = tuple(rules.Outcome)
    PRELIMINARY = (Decision.BLOCK, Decision.STANCE)

    table: PendulumTable

    def __init__(self, options: WreckOptions, chance: np.random.Generator) -> None:
        self.table = fresh_table(options, chance)
        self.state = rules.new_game(options, self.table, chance)
        self.progress = self.state.progress

    @staticmethod
    def layout(options: WreckOptions) -> Layout:
        return observation.layout(options)

    def moves(self) -> list[Move]:
        return rules.legal_moves(self.state)

    def play(self, move: Move) -> None:
        rules.play(self.state, move)

    def write(self, sheet: Sheet, seat: int) -> None:
        observation.write(sheet, self.state, seat)

    def secrets(self) -> Floats:
        """The face-down cards from the next on, as 1/8 to 8/8 in the order of `Card`, then 0."""
        deck = self.state.deck
        order = [(CARDS.index(card) + 1) / len(CARDS) for card in deck.face_down]
        return np.array(order + [0.0] * len(deck.discards))

    def redraw(self) -> None:
        self.state.deck.shuffle(self.state.chance)

    def side(self, seat: int) -> list[int]:
        return rules.side(self.state, seat)

    def describe(self, move: Move) -> str:
        state = self.state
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

    def preview(self, move: Move) -> Preview:
        state, structure = self.state, self.table.structure
        if move.verb == "place" and state.spots is not None:
            return Preview(ghosts=[state.spots.block(move.row)])
        if move.verb == "swing":
            beside = (BASE_SIZE[0] / 2 + RADIUS) * rules.side_direction(state, move.row)
            centre = structure.position[structure.row(BASE)] + beside
            return Preview(ghosts=[Block([2 * RADIUS] * 3, centre, shape="cylinder")])
        return Preview()

    def diagram(self) -> str:
        return elevation(self.table.structure)

    def caption(self) -> dict[str, str]:
        state = self.state
        owners = ("team A", "team B") if state.options.teams else _PLAYERS
        hands = zip(owners, state.hands, strict=False)
        counts = {f"{owner} holds": str(len(hand)) for owner, hand in hands}
        if state.card is None:
            return {"left to draft": str(len(state.pile)), **counts}
        return {"card": state.card.label, **counts}

    def colours(self) -> dict[int, Colour]:
        return {BASE: _BASE_COLOUR}
