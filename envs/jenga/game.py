"""Jenga, as the adapters see it."""

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.layout import Layout, Move, Sheet
from teeter.envs.core.preview import Preview, shifted
from teeter.envs.core.progress import Progress
from teeter.envs.jenga import observation, rules
from teeter.envs.jenga.options import JengaOptions
from teeter.envs.jenga.setup import fresh_table
from teeter.envs.jenga.tower import SLOTS, SPOTS, THICKNESS, Place, Site, Tower, direction
from teeter.envs.physics.table import MujocoTable

_SLOT_NAMES = {-1: "right", 0: "middle", 1: "left"}
_WORDS = {
    "finish": "finish the pull",
    "push_back": "push the block back",
    "leave": "leave the block where it is",
    "wait": "wait out the ten seconds",
    "touch": "touch the tower at once",
}


class Jenga(Game[JengaOptions]):
    Options = JengaOptions
    OUTCOMES = tuple(rules.Outcome)

    table: MujocoTable

    def __init__(self, options: JengaOptions, chance: np.random.Generator) -> None:
        self.table = fresh_table(options, chance)
        self.progress = Progress(options.players, rules.Decision.PICK)
        self.state = rules.State(
            options, self.progress, self.table, chance, Tower.full(options.levels)
        )
        rules.begin_turn(self.state)

    @staticmethod
    def layout(options: JengaOptions) -> Layout:
        return observation.layout(options)

    def moves(self) -> list[Move]:
        return rules.legal_moves(self.state)

    def play(self, move: Move) -> None:
        rules.play(self.state, move)

    def write(self, sheet: Sheet, seat: int) -> None:
        observation.write(sheet, self.state)

    def secrets(self) -> Floats:
        """Each block's thickness over the nominal, in half millimetres, and resistance in 2 N."""
        structure = self.table.structure
        secrets = np.zeros((2, 3 * self.state.options.levels))
        secrets[0, structure.ids] = (structure.size[:, 2] - THICKNESS) / 0.0005
        for block, force in self.table.resistance.items():
            secrets[1, block] = force / 2
        return secrets.ravel()

    def describe(self, move: Move) -> str:
        if move.verb == "place":
            slot, offset = SPOTS[move.row]
            shift = f", {offset * 1000:+.0f} mm along" if offset else ""
            return f"lay it in the {_SLOT_NAMES[slot]} slot{shift}"
        if move.verb in _WORDS:
            return _WORDS[move.verb]
        place = self.state.tower.places.get(move.row)
        if place is None:
            return f"{move.verb.partition('_')[0]} the block in hand"
        block = f"the {_SLOT_NAMES[place.slot]} block of level {place.level + 1}"
        if move.verb == "tap":
            return f"tap {block}"
        sign = "+" if rules.ENDS[move.verb] > 0 else "-"
        return f"ease {block} toward {sign}{'xy'[place.level % 2]}"

    def preview(self, move: Move) -> Preview:
        state, structure = self.state, self.table.structure
        if move.verb == "place" and state.in_hand is not None:
            site = Site.of(state.tower, structure)
            return Preview(ghosts=[site.laid(state.in_hand, *SPOTS[move.row])])
        if move.verb in rules.ENDS:
            out = rules.ENDS[move.verb] * rules.EASE * direction(structure, move.row)
            return Preview(move.row, shifted(structure, move.row, out))
        return Preview(move.row if move.verb == "tap" else None)

    def labels(self) -> dict[int, str]:
        return {block: f"{reading.force:.2f}" for block, reading in self.state.readings.items()}

    def diagram(self) -> str:
        """Each level's blocks by id, left to right, with their last readings in newtons."""
        state = self.state
        blocks = {place: block for block, place in state.tower.places.items()}

        def cell(place: Place) -> str:
            if place not in blocks:
                return f"{'.':^10}"
            block = blocks[place]
            reading = f"{state.readings[block].force:.2f}" if block in state.readings else ""
            return f"[{block:2} {reading:4}{'>' if block in state.pulls else ' '}]"

        return "\n".join(
            f"{level + 1:2} {'xy'[level % 2]} {''.join(cell(Place(level, s)) for s in SLOTS[::-1])}"
            for level in range(state.tower.top_level, -1, -1)
        )
