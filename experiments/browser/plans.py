"""A person's move, which may be several of an agent's decisions.

To place a block, an agent picks a target, a stance and a spot in turn. A person sees one block, and
moves and turns it until it suits. So the choices that move nothing are tried on copies of the
state, and are played only with the act that they lead to.
"""

import copy
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Block
from teeter.envs.render.guide import SAFE_ENOUGH, Outlook, Preview, Role, sentence
from teeter.envs.render.views import DECIMALS
from teeter.envs.spaces.decoder import PLACE
from teeter.experiments.browser.server import Json

# Of the spots with less risk than this, the most central is set up. It is lower than for other
# moves, since a block that only just holds makes the next one harder.
_STEADY = 1e-5
_NO_FORK = Role.ACT, Role.STEP


@dataclass(frozen=True)
class Plan:
    """Actions that have moved nothing so far, and the state that they lead to."""

    match: Match
    state: Any
    actions: tuple[int, ...] = ()
    _next: dict[int, "Plan"] = field(default_factory=dict)

    @staticmethod
    def of(match: Match) -> "Plan":
        """It serves until the match moves on."""
        return Plan(match, match.state)

    @cached_property
    def previews(self) -> dict[int, Preview]:
        """Of each action that may come next."""
        spec, layout, state = self.match.game.spec, self.match.game.layout, self.state
        guide, spots = spec.presenter.guide, list(spec.decoder.open_spots(state))
        outlooks = guide.outlooks(state) if spots else {}
        moves = spec.rules.legal_moves(state)
        return {layout.action(*move): guide.preview(state, move) for move in moves} | {
            layout.action(PLACE, spot): Preview(outlook=outlooks.get(spot, Outlook()))
            for spot in spots
        }

    def then(self, action: int) -> "Plan":
        if action not in self._next:
            state = copy.deepcopy(self.state)
            self.match.game.spec.rules.play(state, self.match.game.layout.moves[action])
            self._next[action] = Plan(self.match, state, (*self.actions, action))
        return self._next[action]

    def risk(self, action: int) -> float:
        """That of an act, or of the act that this choice would be set up with."""
        if self.previews[action].role == Role.ACT:
            return self.previews[action].outlook.risk
        after = self.then(action)
        return after.risk(after.safest(after.previews)) if after.previews else 1.0

    def safest(self, actions: Iterable[int]) -> int:
        """The highest in rank that is safe enough, or else the least risky."""
        ranks = {action: self.previews[action].rank for action in actions}
        ranked = {action: rank for action, rank in ranks.items() if rank is not None}
        order = sorted(ranked, key=ranked.__getitem__, reverse=True) or list(ranks)
        safe = (action for action in order if self.risk(action) <= SAFE_ENOUGH)
        first = next(safe, None)
        return min(order, key=self.risk) if first is None else first

    def words(self, action: int) -> str:
        game = self.match.game
        usual = game.spec.presenter.describe
        return sentence(self.previews[action].words or usual(self.state, game.layout.moves[action]))

    def acts(self, known: Container[int] = ()) -> Iterator[tuple["Plan", int]]:
        """The acts that are open now, or after one step, less those that begin with a known one."""
        for action, preview in self.previews.items():
            if action not in known and preview.role == Role.ACT:
                yield self, action
            elif action not in known and preview.role == Role.STEP:
                yield from self.then(action).acts()


def decisions_of(plan: Plan, actions: Sequence[int]) -> list[str]:
    """The decision that each of a whole move's actions answers."""
    if not actions:
        raise InputError("A move needs an action.")
    decisions = []
    for count, action in enumerate(actions, 1):
        preview = plan.previews.get(action)
        if preview is None or (preview.role == Role.ACT) != (count == len(actions)):
            raise InputError("That move is not on offer.")
        decisions.append(plan.state.progress.decision)
        plan = plan if count == len(actions) else plan.then(action)
    return decisions


def offer(now: Plan, wishes: Sequence[int]) -> Json:
    """All that the mover may do, and the move that is set up.

    Each choice on the way to an act is the first wish that fits, or else the safest.
    """
    match, guide, plan = now.match, now.match.game.spec.presenter.guide, now
    plans, forks = [plan], []
    while options := [a for a, preview in plan.previews.items() if preview.role not in _NO_FORK]:
        wished = [wish for wish in wishes if wish in options]
        chosen = wished[0] if wished else plan.safest(options)
        shown = [{"action": action, **_shown(plan, action)} for action in options]
        forks.append({"role": shown[0]["role"], "chosen": chosen, "options": shown})
        plans.append(plan := plan.then(chosen))
    prompt, blocks = guide.ask(match.state, plan.state), match.table.structure.ids.tolist()
    acts, spots, ghosts = _acts_and_spots(plans)
    # The page picks among a block's acts in this order too.
    merits = sorted(set(map(_merit, acts)))
    acts = [act | {"order": merits.index(_merit(act))} for act in acts]
    first = min(range(len(acts)), key=lambda act: acts[act]["order"], default=None)
    centre, start = prompt.centre, None
    if spots:
        middles = np.array([np.array(spot["poses"])[:, :2].mean(axis=0) for spot in spots])
        centre = middles.mean(axis=0) if centre is None else centre
        risks = np.maximum([spot["risk"] for spot in spots], _STEADY)
        start = int(np.lexsort([np.linalg.norm(middles - centre[:2], axis=1), risks])[0])
        if wishes or first is None or _merit(acts[first]) >= _merit(spots[start]):
            first = None
    return {
        **prompt._asdict(),
        "marks": dict(prompt.marks),
        "labels": dict(prompt.labels),
        "centre": None if centre is None else centre[:2].tolist(),
        "forks": forks,
        "acts": acts,
        "spots": spots,
        # The act that is set up or, if there is none, the spot.
        "first": first,
        "start": start,
        "ghosts": [_shape(ghost) for ghost in ghosts],
        "refusals": {block: guide.refusal(match.state, block) for block in blocks},
        "nudgeRefusals": {block: guide.nudge_refusal(plan.state, block) for block in blocks},
    }


def _merit(move: Json) -> tuple[bool, float, float]:
    """As in `Plan.safest`. Lower is better, and a spot is better than an act that is as safe."""
    rank = move.get("rank", np.inf)
    return rank is None, max(move["risk"], SAFE_ENOUGH), -(rank or 0)


def _acts_and_spots(plans: Sequence[Plan]) -> tuple[list[Json], list[Json], Sequence[Block]]:
    """An act that is open at several of these plans, as a nudge is, is listed at the first."""
    game, acts, spots = plans[0].match.game, [], []
    ghosts: Sequence[Block] = ()
    known: set[int] = set()
    for start in plans:
        for plan, action in start.acts(known):
            actions, move = (*plan.actions, action), game.layout.moves[action]
            if move.verb == PLACE:
                ghosts = game.spec.decoder.placement(plan.state, move.row).blocks
                poses = [[round(x, DECIMALS) for x in b.position + b.quaternion] for b in ghosts]
                spots.append({"actions": actions, "poses": poses, **_foreseen(plan, action)})
            else:
                acts.append({"actions": actions, **_shown(plan, action)})
        known.update(start.previews)
    return acts, spots, ghosts


def _foreseen(plan: Plan, action: int) -> Json:
    risk, words, margin, joint = outlook = plan.previews[action].outlook
    said = {"words": plan.words(action), "warning" if outlook.is_risky else "balance": words}
    return {**said, "risk": risk, "margin": margin, "joint": joint}


def _shown(plan: Plan, action: int) -> Json:
    preview = plan.previews[action]
    return {
        **{name: value for name, value in preview._asdict().items() if name != "outlook"},
        **_foreseen(plan, action),
        "traits": dict(preview.traits),
        "arrow": preview.arrow and [part.tolist() for part in preview.arrow],
        "piece": preview.piece and _shape(preview.piece),
    }


def _shape(block: Block) -> Json:
    return {"shape": block.shape, "size": block.size}
