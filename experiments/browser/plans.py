"""A person's move, which may be several of an agent's decisions.

To place a block, an agent picks a target, a stance and a spot in turn. A person sees one block, and
moves and turns it until it suits. So the choices that move nothing are tried on copies of the
state, and are played only with the act that they lead to.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Block
from teeter.envs.render.guide import Preview, Role
from teeter.envs.render.views import DECIMALS
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import moves_on
from teeter.experiments.browser.server import Json


@dataclass(frozen=True)
class Plan:
    """Actions that have moved nothing so far, and the state that they lead to."""

    match: Match
    state: Any
    actions: tuple[int, ...] = ()

    @cached_property
    def previews(self) -> dict[int, Preview]:
        """Of each action that may come next."""
        spec, layout = self.match.game.spec, self.match.game.layout
        spots = moves_on(PLACE, spec.decoder.open_spots(self.state))
        guide, placing = spec.presenter.guide, Preview()
        return {
            layout.action(*move): placing if move.verb == PLACE else guide.preview(self.state, move)
            for move in [*spec.rules.legal_moves(self.state), *spots]
        }

    def then(self, action: int) -> "Plan":
        state = copy.deepcopy(self.state)
        self.match.game.spec.rules.play(state, self.match.game.layout.moves[action])
        return Plan(self.match, state, (*self.actions, action))

    def words(self, action: int) -> str:
        game = self.match.game
        usual = game.spec.presenter.describe
        return sentence(self.previews[action].words or usual(self.state, game.layout.moves[action]))

    def acts(self) -> Iterator[tuple["Plan", int]]:
        """The acts that are open now, or after one step."""
        for action, preview in self.previews.items():
            if preview.role == Role.ACT:
                yield self, action
            elif preview.role == Role.STEP:
                yield from self.then(action).acts()


def decisions_of(match: Match, actions: Sequence[int]) -> list[str]:
    """The decision that each of a whole move's actions answers."""
    if not actions:
        raise InputError("A move needs an action.")
    plan, decisions = Plan(match, match.state), []
    for count, action in enumerate(actions, 1):
        preview = plan.previews.get(action)
        if preview is None or (preview.role == Role.ACT) != (count == len(actions)):
            raise InputError("That move is not on offer.")
        decisions.append(plan.state.progress.decision)
        plan = plan if count == len(actions) else plan.then(action)
    return decisions


def offer(match: Match, wishes: Sequence[int]) -> Json:
    """All that the mover may do. Each choice on the way to an act is the first wish that fits."""
    guide, plan = match.game.spec.presenter.guide, Plan(match, match.state)
    plans, forks = [plan], []
    while options := {a: p for a, p in plan.previews.items() if p.role not in _NO_FORK}:
        ranks = {a: preview.rank for a, preview in options.items() if preview.rank is not None}
        first = max(ranks, key=ranks.__getitem__, default=None)
        chosen = next((wish for wish in wishes if wish in options), first)
        shown = [{"action": action, **_shown(plan, action)} for action in options]
        forks.append({"role": shown[0]["role"], "chosen": chosen, "options": shown})
        if chosen is None:
            break
        plans.append(plan := plan.then(chosen))
    prompt, blocks = guide.ask(match.state, plan.state), match.table.structure.ids.tolist()
    acts, spots, ghosts = _acts_and_spots(plans)
    middles = np.array([np.array(spot["poses"])[:, :2].mean(axis=0) for spot in spots])
    centre, start = prompt.centre, None
    if spots:
        centre = middles.mean(axis=0) if centre is None else centre
        start = int(np.linalg.norm(middles - centre[:2], axis=1).argmin())
    return {
        **prompt._asdict(),
        "marks": dict(prompt.marks),
        "labels": dict(prompt.labels),
        "centre": None if centre is None else centre[:2].tolist(),
        "forks": forks,
        "acts": acts,
        "spots": spots,
        "start": start,
        "ghosts": [_shape(ghost) for ghost in ghosts],
        "refusals": {block: guide.refusal(match.state, block) for block in blocks},
        "nudgeRefusals": {block: guide.nudge_refusal(plan.state, block) for block in blocks},
    }


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


_NO_FORK = Role.ACT, Role.STEP


def _acts_and_spots(plans: Sequence[Plan]) -> tuple[list[Json], list[Json], Sequence[Block]]:
    """An act that is open at several of these plans, as a nudge is, is listed at the first."""
    game, acts, spots = plans[0].match.game, {}, []
    ghosts: Sequence[Block] = ()
    for start in plans:
        for plan, action in start.acts():
            actions, move = (*plan.actions, action), game.layout.moves[action]
            if move.verb == PLACE:
                ghosts = game.spec.decoder.placement(plan.state, move.row).blocks
                poses = [[round(x, DECIMALS) for x in b.position + b.quaternion] for b in ghosts]
                spots.append({"actions": actions, "words": plan.words(action), "poses": poses})
            elif (own := actions[len(start.actions) :]) not in acts:
                acts[own] = {"actions": actions, **_shown(plan, action)}
    return list(acts.values()), spots, ghosts


def _shown(plan: Plan, action: int) -> Json:
    preview = plan.previews[action]
    return {
        **preview._asdict(),
        "words": plan.words(action),
        "traits": dict(preview.traits),
        "arrow": preview.arrow and [part.tolist() for part in preview.arrow],
        "piece": preview.piece and _shape(preview.piece),
    }


def _shape(block: Block) -> Json:
    return {"shape": block.shape, "size": block.size}
