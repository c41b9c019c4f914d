"""Which plans a search tries: the network's, bolder ones, and those near the best so far.

The hints only say where to look. Whether a plan stands is for the simulator to say.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from teeter.agents.networks.inference import sample
from teeter.agents.planning import Chooser, Node, Opinion, Plan, choices, following
from teeter.envs.arrays import Floats, Ints
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Margin
from teeter.envs.spaces.levels import FEATURES

# The network's logits are divided by these, for a move like its own and for a bold one.
WARM, HOT = 1.5, 3.0
# To a bold move, no target or stance is less likely than the favourite by more powers of e.
WIDE = 1.5
# A move is given up untried if, with its spots in view, it is valued this far below another.
HOPELESS = 0.3
# Along the edge of what stands, a spot leaves between these margins (m), about a hand's error.
THINNEST, THICKEST = 0.0002, 0.005
# The ways in which the edge is sought from the safest spot, along and across the target.
_WAYS = np.array(
    [(1, 0), (-1, 0)] * 3 + [(0, 1), (0, -1)] * 2 + [(1, 1), (1, -1), (-1, 1), (-1, -1)]
)
_WAYS = _WAYS / np.linalg.norm(_WAYS, axis=1, keepdims=True)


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
        if not (names and node.offers_spots):
            return None
        if len(vector) != layout.size:
            vector = match.vector(match.mover, FEATURES)
        is_open = layout.open_rows(opinion.observation["action_mask"], PLACE)
        rows = layout.read(vector)[kind.name]
        margins = np.min([rows[name][is_open] for name in names], axis=0)
        return _Spots(layout.action(PLACE) + is_open, rows["offset"][is_open], margins)

    def safest(self, log_probs: Floats) -> int:
        """Of those that tie, the network's favourite."""
        best = self.actions[self.margins >= self.margins.max() - THINNEST]
        return int(best[log_probs[best].argmax()])

    def on_the_edge(self, rng: np.random.Generator) -> int:
        least = math.exp(rng.uniform(math.log(THINNEST), math.log(THICKEST)))
        x, y = _WAYS[rng.integers(len(_WAYS))]
        along, across = (self.offsets - self.offsets[self.margins.argmax()]).T
        reach = x * along + y * across - np.abs(x * across - y * along) / 2
        stands = self.margins >= min(least, self.margins.max())
        return int(self.actions[np.where(stands, reach, -np.inf).argmax()])

    def beside(self, action: int, rng: np.random.Generator) -> int:
        """One of the nine spots nearest to this one, and if possible one that may stand."""
        centre = self.offsets[np.abs(self.actions - action).argmin()]
        near = np.hypot(*(self.offsets - centre).T).argsort(kind="stable")[:9]
        return int(self.actions[near[(rng.random(len(near)) + (self.margins[near] > 0)).argmax()]])


@dataclass
class Proposer:
    rng: np.random.Generator
    # For each move of the turn: the highest value that was seen with its spots in view.
    _best_seen: dict[int, float] = field(default_factory=dict)

    def varied(self, plan: Plan, moves: int, boldness: float, nearness: float) -> list[Chooser]:
        """A plan of so many moves, with one of them chosen anew.

        The shares of bold moves, and of those near the plan's own, are given. The rest are drawn
        from the network. The first move is varied most, since only it is about to be made.
        """
        rng, kept = self.rng, [*plan, *[()] * (moves - len(plan))]
        which = 0 if rng.random() < 0.5 else int(rng.integers(moves))
        choosers, draw = [following(move) for move in kept], rng.random()
        if draw < nearness and kept[which]:
            choosers[which] = partial(self._near, kept[which], rng.random() < 0.3)
        else:
            choosers[which] = partial(self._drawn, which, draw > 1 - boldness)
        return choosers

    def _drawn(
        self, which: int, is_bold: bool, node: Node, opinion: Opinion, made: Sequence[int]
    ) -> int | None:
        log_probs, rng = opinion.log_probs, self.rng
        if made and node.offers_spots:
            best = self._best_seen[which] = max(self._best_seen.get(which, -np.inf), opinion.value)
            if opinion.value < best - HOPELESS and rng.random() < 0.8:
                return None
        if (is_bold or rng.random() < 0.3) and (spots := _Spots.at(node, opinion)):
            on_edge = is_bold and rng.random() < 0.75
            return spots.on_the_edge(rng) if on_edge else spots.safest(log_probs)
        logits = (log_probs - log_probs.max()) / (HOT if is_bold else WARM)
        if is_bold and not node.offers_spots:
            is_free = choices(node.match.game.layout) & (log_probs > -np.inf)
            logits[is_free] = logits[is_free].clip(min=-WIDE)
        return sample(logits, rng)

    def _near(
        self, move: Sequence[int], swaps: bool, node: Node, opinion: Opinion, made: Sequence[int]
    ) -> int | None:
        """The same move on a spot nearby, and if it `swaps`, perhaps in another stance."""
        if spots := _Spots.at(node, opinion):
            if move[-1] in spots.actions:
                return spots.beside(move[-1], self.rng)
        elif len(made) < len(move) - 1 - swaps:
            return following(move)(node, opinion, made)
        return self._drawn(-1, True, node, opinion, made)
