"""Which moves a search tries: safe ones, bold ones along the edge of what stands, and the rest.

The hints only say where to look. Whether a move stands is for the simulator to say.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from teeter.agents.planning import Move, Node, Opinion, Worlds, choices, ranked
from teeter.envs.arrays import Floats, Ints
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.rotations import matrices
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Margin
from teeter.envs.spaces.levels import FEATURES

# So many ways to the spots are looked at before the first proposal, and so many more before each
# later one. A look moves nothing, so it is cheap.
FIRST_LOOKS, LATER_LOOKS = 20, 3
# The network's logits are divided by this, where moves are drawn from it.
WARM = 2.0
# Besides the safest spot and the network's favourite, so many are drawn for each target and stance.
DRAWN_SPOTS = 4
# Along the edge of what stands, a spot leaves one of these margins (m). The hand errs by about half
# of the thicker one.
THIN, THICK = 0.001, 0.003
# A metre that a piece goes out makes a move so much bolder, beside a metre less of its half width.
REACH = 0.3
# What a metre of margin below `THICK` takes from the promise of a safe move.
COST_OF_MARGIN = 20.0
# How much the order of the safe moves is shuffled, in value, and that of the bold ones, in metres.
SHUFFLE_SAFE, SHUFFLE_BOLD = 0.02, 0.001
# The directions in which the edge is sought from the safest spot, along and across the target.
_WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_ACROSS = np.roll(_WAYS, 1, axis=0)


@dataclass(frozen=True)
class _Spots:
    actions: Ints
    offsets: Floats
    positions: Floats
    margins: Floats

    @staticmethod
    def at(node: Node, opinion: Opinion) -> "_Spots | None":
        """Those on offer, if the game estimates their margins."""
        match = node.match
        layout, vector = match.game.all_features, opinion.observation["observation"]
        kind = next(rows for rows in layout.rows if any(v.name == PLACE for v in rows.verbs))
        names = [each.name for each in kind.fields if isinstance(each, Margin)]
        if not names:
            return None
        if len(vector) != layout.size:
            vector = match.vector(match.mover, FEATURES)
        is_open = layout.open_rows(opinion.observation["action_mask"], PLACE)
        rows = layout.read(vector)[kind.name]
        margins = np.min([rows[name][is_open] for name in names], axis=0)
        offsets, positions = rows["offset"][is_open], rows["position"][is_open]
        return _Spots(layout.action(PLACE) + is_open, offsets, positions, margins)

    def safest(self, log_probs: Floats) -> int:
        """Of those that tie, the network's favourite."""
        best = self.actions[self.margins >= self.margins.max() - EYE]
        return int(best[log_probs[best].argmax()])

    def on_the_edge(self, piece: Block) -> dict[int, float]:
        """The furthest spots in each direction that should stand, and how bold each is, in metres.

        A move is bolder the narrower its piece, the further out, and the thinner its margin.
        """
        is_safest = self.margins == self.margins.max()
        offsets = self.offsets - self.offsets[is_safest].mean(axis=0)
        reach = offsets @ _WAYS.T - np.abs(offsets @ _ACROSS.T) / 2
        stands = self.margins >= np.array([[THIN], [THICK]]) - EYE / 2
        edge = np.unique(np.where(stands[stands.any(axis=1), :, None], reach, -np.inf).argmax(1))
        edge = edge[~is_safest[edge]]
        out = self.positions[edge] - self.positions[is_safest].mean(axis=0)
        distance = np.linalg.norm(out, axis=1).clip(min=THIN)
        width = np.abs(out @ matrices(np.array([piece.quaternion]))[0]) @ piece.size / distance
        bold = REACH * distance - width / 2 - self.margins[edge]
        return dict(zip(self.actions[edge].tolist(), bold.tolist(), strict=True))

    def beside(self, action: int) -> list[int]:
        """The nearest spots, from the safest."""
        centre = self.offsets[np.abs(self.actions - action).argmin()]
        near = np.hypot(*(self.offsets - centre).T).argsort(kind="stable")[1:7]
        return [int(self.actions[near[n]]) for n in ranked(self.margins[near])]


class Proposals:
    """The moves from one decision, in four orders. Each gives None once it has no more."""

    def __init__(self, worlds: Worlds, node: Node, rng: np.random.Generator) -> None:
        self._worlds, self._rng = worlds, rng
        self._ways, self._looks = worlds.ways(node), FIRST_LOOKS
        self._safe: list[tuple[float, Move]] = []
        self._bold: list[tuple[float, Move]] = []
        self._wide: list[tuple[float, Move]] = []
        self._spots: dict[Move, _Spots] = {}
        self._other: list[tuple[float, Move]] = []
        self._add_others((), node)

    def safe(self) -> Move | None:
        """By the network's value with the spots in view, and by the margin."""
        self._look()
        return heapq.heappop(self._safe)[1] if self._safe else None

    def bold(self) -> Move | None:
        """By how narrow and how far out the piece's top would be, for the next to build on."""
        self._look()
        return heapq.heappop(self._bold)[1] if self._bold else None

    def wide(self) -> Move | None:
        """The safest spots, by how far a later piece could be set from the middle of this one."""
        self._look()
        return heapq.heappop(self._wide)[1] if self._wide else None

    def other(self) -> Move | None:
        """Those that lead to no spot, such as a pull or a nudge, as the network draws them."""
        return heapq.heappop(self._other)[1] if self._other else None

    def beside(self, move: Move) -> list[Move]:
        spots = self._spots.get(move[:-1])
        return [(*move[:-1], action) for action in spots.beside(move[-1])] if spots else []

    def _look(self) -> None:
        for way, node in islice(self._ways, self._looks):
            if way and node.ends_move:
                heapq.heappush(self._safe, (-math.inf, way))
            elif node.offers_spots and (spots := _Spots.at(node, self._worlds.opinion(node))):
                if way and not self._spots:
                    self._add_others(way, node)
                self._add_spots(way, node, spots)
            elif way or node.offers_spots:
                self._add_drawn(way, node)
        self._looks = LATER_LOOKS

    def _add_spots(self, way: Move, node: Node, spots: _Spots) -> None:
        opinion, self._spots[way] = self._worlds.opinion(node), spots
        safest, log_probs = spots.safest(opinion.log_probs), opinion.log_probs[spots.actions]
        drawn = ranked(log_probs / WARM + self._rng.gumbel(size=len(log_probs)))[:DRAWN_SPOTS]
        likely = dict.fromkeys([safest, *spots.actions[[int(log_probs.argmax()), *drawn]].tolist()])
        margins = spots.margins[np.searchsorted(spots.actions, list(likely))].tolist()
        for place, (action, margin) in enumerate(zip(likely, margins, strict=True)):
            promise = opinion.value - COST_OF_MARGIN * max(THICK - margin, 0) - place * SHUFFLE_SAFE
            self._add(self._safe, promise, SHUFFLE_SAFE, (*way, action))
        game, row = node.match.game, safest - node.match.game.layout.action(PLACE)
        piece = game.spec.decoder.placement(node.match.state, row).blocks[-1]
        if margins[0] >= THICK:
            across = np.linalg.norm(matrices(np.array([piece.quaternion]))[0, :2] * piece.size)
            self._add(self._wide, float(across) / 2, SHUFFLE_BOLD, (*way, safest))
        for action, boldness in spots.on_the_edge(piece).items():
            self._add(self._bold, boldness, SHUFFLE_BOLD, (*way, action))

    def _add_drawn(self, way: Move, node: Node) -> None:
        """With no margins to go by, the network orders the actions that end this way."""
        _, log_probs, value = self._worlds.opinion(node)
        for action in ranked(np.where(choices(node.match.game.layout), -np.inf, log_probs)):
            promise = value + SHUFFLE_SAFE * float(log_probs[action]) / WARM
            self._add(self._safe, promise, SHUFFLE_SAFE, (*way, action))

    def _add_others(self, way: Move, node: Node) -> None:
        layout, log_probs = node.match.game.layout, self._worlds.opinion(node).log_probs
        for action in ranked(np.where(choices(layout), -np.inf, log_probs)):
            if layout.moves[action].verb != PLACE:
                self._add(self._other, float(log_probs[action]) / WARM, 1, (*way, action))

    def _add(self, to: list[tuple[float, Move]], promise: float, noise: float, move: Move) -> None:
        heapq.heappush(to, (-promise - noise * self._rng.gumbel(), move))
