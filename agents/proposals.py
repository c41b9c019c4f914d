"""Which moves a search tries: safe ones, bold ones along the edge of what stands, and the rest.

The hints only say where to look. Whether a move stands is for the simulator to say.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from teeter.agents.planning import Move, Node, Opinion, Worlds, choices, ranked
from teeter.envs.arrays import Floats, Ints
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
THIN, THICK = 0.0005, 0.003
# What a metre of margin below `THICK` takes from the promise of a safe move.
COST_OF_MARGIN = 20.0
# How much the order of the safe moves is shuffled, in value, and that of the bold ones, in metres.
SHUFFLE_SAFE, SHUFFLE_BOLD = 0.02, 0.002
# The directions in which the edge is sought from the safest spot, along and across the target.
_WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


@dataclass(frozen=True)
class _Spots:
    actions: Ints
    offsets: Floats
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
        return _Spots(layout.action(PLACE) + is_open, rows["offset"][is_open], margins)

    def safest(self, log_probs: Floats) -> int:
        """Of those that tie, the network's favourite."""
        best = self.actions[self.margins >= self.margins.max() - THIN]
        return int(best[log_probs[best].argmax()])

    def on_the_edge(self) -> Iterator[int]:
        """The furthest in each direction that should stand, and not far to the side of it."""
        for least in (THIN, THICK):
            if (stands := self.margins >= least).any():
                offsets = self.offsets[stands] - self.offsets[self.margins.argmax()]
                reach = offsets @ _WAYS.T - np.abs(offsets @ np.roll(_WAYS, 1, axis=0).T) / 2
                yield from self.actions[stands][reach.argmax(axis=0)].tolist()

    def beside(self, action: int) -> list[int]:
        """The nearest spots, from the safest."""
        centre = self.offsets[np.abs(self.actions - action).argmin()]
        near = np.hypot(*(self.offsets - centre).T).argsort(kind="stable")[1:7]
        return [int(self.actions[near[n]]) for n in ranked(self.margins[near])]


class Proposals:
    """The moves from one decision, in three orders. Each gives None once it has no more."""

    def __init__(self, worlds: Worlds, node: Node, rng: np.random.Generator) -> None:
        self._worlds, self._node, self._rng = worlds, node, rng
        self._ways, self._looks = worlds.ways(node), FIRST_LOOKS
        self._safe: list[tuple[float, Move]] = []
        self._bold: list[tuple[float, Move]] = []
        self._spots: dict[Move, _Spots] = {}
        self._others = iter(() if node.offers_spots else self._drawn(node))

    def safe(self) -> Move | None:
        """By the network's value with the spots in view, and by the margin."""
        self._look()
        return heapq.heappop(self._safe)[1] if self._safe else None

    def bold(self) -> Move | None:
        """By how far the piece's top would lie beyond the safest spot, for the next to build on."""
        self._look()
        return heapq.heappop(self._bold)[1] if self._bold else None

    def other(self) -> Move | None:
        """Those that lead to no spot, such as a pull or a nudge, as the network draws them."""
        return next(((action,) for action in self._others), None)

    def beside(self, move: Move) -> list[Move]:
        spots = self._spots.get(move[:-1])
        return [(*move[:-1], action) for action in spots.beside(move[-1])] if spots else []

    def _look(self) -> None:
        for way, node in islice(self._ways, self._looks):
            if way and node.ends_move:
                heapq.heappush(self._safe, (-math.inf, way))
            elif node.offers_spots and (spots := _Spots.at(node, self._worlds.opinion(node))):
                self._add_spots(way, node, spots)
            elif way or node.offers_spots:
                self._add_drawn(way, node)
        self._looks = LATER_LOOKS

    def _add_spots(self, way: Move, node: Node, spots: _Spots) -> None:
        opinion, self._spots[way] = self._worlds.opinion(node), spots
        safest, favourite = spots.safest(opinion.log_probs), int(opinion.log_probs.argmax())
        likely = dict.fromkeys([safest, favourite, *self._drawn(node)[:DRAWN_SPOTS]])
        for place, action in enumerate(likely):
            lacking = THICK - float(spots.margins[spots.actions == action].min(initial=THICK))
            promise = opinion.value - COST_OF_MARGIN * lacking - place * SHUFFLE_SAFE
            self._add(self._safe, promise, SHUFFLE_SAFE, (*way, action))
        for action in dict.fromkeys(spots.on_the_edge()):
            self._add(self._bold, _overhang(node, safest, action), SHUFFLE_BOLD, (*way, action))

    def _add_drawn(self, way: Move, node: Node) -> None:
        value = self._worlds.opinion(node).value
        for place, action in enumerate(self._drawn(node)):
            self._add(self._safe, value - place * SHUFFLE_SAFE, 0, (*way, action))

    def _add(self, to: list[tuple[float, Move]], promise: float, noise: float, move: Move) -> None:
        heapq.heappush(to, (-promise - noise * self._rng.gumbel(), move))

    def _drawn(self, node: Node) -> list[int]:
        """The legal actions that are no mere choice, drawn without replacement."""
        logits = self._worlds.opinion(node).log_probs / WARM
        logits = np.where(choices(node.match.game.layout), -np.inf, logits)
        return ranked(logits + self._rng.gumbel(size=len(logits)))


def _overhang(node: Node, safest: int, action: int) -> float:
    """How far the near side of the piece lies from the safest spot's centre, away from that."""
    match = node.match
    centre, piece = (
        match.game.spec.decoder.placement(match.state, match.game.layout.moves[each].row).blocks[-1]
        for each in (safest, action)
    )
    out = np.subtract(piece.position, centre.position)
    if not (distance := float(np.linalg.norm(out))):
        return -math.inf
    [axes] = matrices(np.array([piece.quaternion]))
    return distance - float(np.abs(out / distance @ axes) @ piece.size) / 2
