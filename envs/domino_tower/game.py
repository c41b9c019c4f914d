"""The domino tower, as the adapters see it."""

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.layout import Layout, Move, Sheet
from teeter.envs.core.nudging import NUDGE, NUDGES, nudge_direction
from teeter.envs.core.picture import Colour
from teeter.envs.core.preview import Preview, shifted
from teeter.envs.core.progress import Progress
from teeter.envs.domino_tower import observation, rules
from teeter.envs.domino_tower.offers import STANCES, UPRIGHT
from teeter.envs.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.domino_tower.pieces import is_stick, roof, walls
from teeter.envs.domino_tower.setup import fresh_table
from teeter.envs.domino_tower.taking import LIFT, PULLS, path_out
from teeter.envs.physics.tunnel import MujocoTunnelTable
from teeter.envs.view.text import elevation

# Two shades, so that walls and roofs can be told apart.
_IVORY, _SLATE = (0.93, 0.91, 0.84), (0.27, 0.29, 0.33)
# m. Brings a true position to about -1 to 1.
_POSITION_SCALE = 0.3
# m. How far along its way out the ghost of a stick is.
_TAKE_SHOWN = 0.03
_WORDS = {
    "on": "build on stick {}",
    "lift": "lift stick {} out",
    "pull_forward": "pull stick {} out along its heading",
    "pull_back": "pull stick {} out against its heading",
}


class DominoTower(Game[DominoTowerOptions]):
    Options = DominoTowerOptions
    OUTCOMES = tuple(rules.Outcome)

    table: MujocoTunnelTable

    def __init__(self, options: DominoTowerOptions, chance: np.random.Generator) -> None:
        self.table = fresh_table(options, chance)
        self.progress = Progress(options.players, rules.Decision.TARGET)
        self.state = rules.State(options, self.progress, self.table)
        rules.begin_turn(self.state)

    @staticmethod
    def layout(options: DominoTowerOptions) -> Layout:
        return observation.layout(options)

    def moves(self) -> list[Move]:
        return list(rules.legal_moves(self.state))

    def play(self, move: Move) -> None:
        rules.play(self.state, move)

    def write(self, sheet: Sheet, seat: int) -> None:
        observation.write(sheet, self.state)

    def secrets(self) -> Floats:
        """The true pose of each stick, and then of each domino."""
        options, structure = self.state.options, self.table.structure
        rows = structure.ids - ~is_stick(structure) * (MAX_STICKS - options.sticks)
        poses = np.zeros((options.sticks + 4 * options.storeys, 7))
        poses[rows] = structure.pose
        poses[:, :3] /= _POSITION_SCALE
        return poses.ravel()

    def describe(self, move: Move) -> str:
        verb, row = move
        if verb in _WORDS:
            return _WORDS[verb].format(row)
        if verb == "through":
            return f"go through storey {row + 1}"
        if verb == "stance":
            turn = np.degrees(STANCES[row].turn)
            return (
                "hold it upright" if row == UPRIGHT else f"hold it lying, turned {turn:.0f} degrees"
            )
        if verb == "place":
            return self._describe_spot(row)
        return f"nudge stick {row} {verb.removeprefix('nudge_')}"

    def preview(self, move: Move) -> Preview:
        (verb, row), structure = move, self.table.structure
        if verb == "place":
            return Preview(ghosts=[rules.spots(self.state).block(row)])
        if verb in NUDGES:
            return Preview(
                row, shifted(structure, row, NUDGE * nudge_direction(structure, row, verb))
            )
        if verb == LIFT or verb in PULLS:
            return Preview(
                row, shifted(structure, row, _TAKE_SHOWN * path_out(structure, row, verb)[0])
            )
        return Preview(row if verb == "on" else None)

    def diagram(self) -> str:
        return elevation(self.table.structure)

    def caption(self) -> dict[str, str]:
        pile = self.state.options.sticks - self.state.placed
        return {"pile": str(pile)} if pile else {"phase": "moving sticks"}

    def colours(self) -> dict[int, Colour]:
        return {
            domino: colour
            for storey in range(self.state.options.storeys)
            for part, colour in ((walls, _IVORY), (roof, _SLATE))
            for domino in part(storey)
        }

    def _describe_spot(self, spot: int) -> str:
        turn = self.state.turn
        if self.progress.decision == rules.Decision.SPOT and not self.progress.ending:
            offsets = rules.spots(self.state).offsets
            if spot < len(offsets):
                along, across = offsets[spot] * 1000
                where = f"{along:+g} mm along and {across:+g} mm across"
                if turn.storey is None:
                    return f"put it on stick {turn.target}, {where}"
                return f"push it through storey {turn.storey + 1}, {where}"
        return f"put it on spot {spot}"
