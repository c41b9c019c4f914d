"""A search over whole turns. It proposes plans, and races the best of them in shared worlds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from teeter.agents.networks.inference import Predictions, sample
from teeter.agents.planning import Chooser, Plan, Trial, Worlds, following
from teeter.agents.policy import Policy, PolicyInEnv
from teeter.agents.proposals import Proposer
from teeter.agents.protocol import Agent, Player, PlayerFactory
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Play, together
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.spaces.layout import Observation

# The share of the budget that goes on new plans, and how many are tried side by side.
PROPOSING, AT_ONCE = 0.5, 8
# New plans are spread over this many worlds at most, so that no one draw of a card hides them all.
FIRST_WORLDS = 3
# A plan is taken to have met one more world, in which it lost this much of its value. That is what
# any plan is doubted by, and what is added for one that the network would never have played.
DOUBT, STRANGER_DOUBT = 0.1, 0.3
# It would never have played what it finds less likely than its favourite by so many powers of e.
STRANGE = 6.0
# In the weights, a plan that is worth this much less counts for a factor of e less.
TEMPERATURE = 0.02


class Analysis(NamedTuple):
    action: int
    # For all actions: how strongly the trials speak for each. They sum to 1.
    weights: Floats
    # What the action is worth to the mover, in the unit of the network's values.
    value: float


class _Standings(NamedTuple):
    """For each plan: what it may be worth, and what it can be trusted to be."""

    hoped: Floats
    trusted: Floats
    # What a plan with a standing of 0 is worth.
    level: float


class _Race:
    """The plans for one turn, and their trials."""

    def __init__(self, worlds: Worlds, budget: int, rng: np.random.Generator) -> None:
        self._worlds, self._budget, self._rng = worlds, budget, rng
        self._trials: dict[Plan, dict[int, Trial]] = {}
        self._most_worlds = max(1, round(1.2 * math.sqrt(budget)))

    @property
    def plans(self) -> list[Plan]:
        return list(self._trials)

    def run(self, earlier: Plan) -> None:
        """It starts with the network's own plan, and with what is left of an earlier one."""
        self._try([(0, [])])
        if any(earlier) and self._worlds.calls < self._budget:
            self._try([(0, [following(move) for move in earlier])])
        self._propose()
        self._race()

    def standings(self) -> _Standings:
        """Each world's luck is fitted to the trials in which nothing fell, and is taken out."""
        shape = len(self._trials), self._most_worlds
        worth, tried, went_on = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        for row, trials in enumerate(self._trials.values()):
            for world, trial in trials.items():
                worth[row, world], tried[row, world] = trial.worth, 1
                went_on[row, world] = trial.went_on
        level = float(np.average(worth, weights=went_on if went_on.any() else tried))
        worth, merit = (worth - level) * tried, np.zeros((shape[0], 1))
        for _ in range(4):
            luck = ((worth - merit) * went_on).sum(0) / went_on.sum(0).clip(min=1)
            merit = (((worth - luck) * went_on).sum(1) / (went_on.sum(1) + 0.5))[:, None]
        usual = float(luck[tried.any(0)].mean())
        # A game that has ended is worth the same in any world.
        gains = (worth - np.where(went_on, luck, usual)) * tried
        surprises = [next(iter(trials.values())).surprise for trials in self._trials.values()]
        strange, count = np.minimum(np.array(surprises) / STRANGE, 1), tried.sum(1)
        hoped = (gains.sum(1) + DOUBT * (1 - strange)) / (count + 0.5)
        trusted = (gains.sum(1) - DOUBT - STRANGER_DOUBT * strange) / (count + 1)
        return _Standings(hoped, trusted, level + usual)

    def _propose(self) -> None:
        """First around the network's plan, and later around the most hopeful ones too."""
        worlds, proposer, allowed = self._worlds, Proposer(self._rng), PROPOSING * self._budget
        spread, drawn, fruitless = min(FIRST_WORLDS, 1 + self._budget // 32), 0, 0
        while worlds.calls < allowed and fruitless < 2:
            plans, done = self.plans, worlds.calls / allowed
            best = np.argsort(-self.standings().hoped, kind="stable")[:3]
            attempts = []
            for _ in range(
                min(AT_ONCE, math.ceil((allowed - worlds.calls) / self._moves(plans[0])))
            ):
                plan = plans[self._rng.choice(best) if self._rng.random() < done else 0]
                choosers = proposer.varied(plan, self._moves(plan), 0.55, 0.4 * done)
                attempts.append(((drawn := drawn + 1) % spread, choosers))
            self._try(attempts)
            fruitless = fruitless + 1 if len(self._trials) == len(plans) else 0

    def _race(self) -> None:
        """In each round, ever fewer plans get one more world. The leader is always among them."""
        plans = self.plans
        for done in range(4 * self._most_worlds):
            hoped, trusted, _ = self.standings()
            ranked = [int(trusted.argmax()), *np.argsort(-hoped, kind="stable").tolist()]
            left, attempts = self._budget - self._worlds.calls, []
            for row in list(dict.fromkeys(ranked))[: max(2, len(plans) // (3 + 2 * done))]:
                plan = plans[row]
                fresh = [w for w in range(self._most_worlds) if w not in self._trials[plan]]
                if fresh and left > 0 and len(plans) > 1:
                    attempts.append((plan, fresh[0]))
                    left -= self._moves(plan)
            if not attempts:
                return
            plays = (self._worlds.attempt(w, list(map(following, plan))) for plan, w in attempts)
            for (plan, world), trial in zip(attempts, together(plays), strict=True):
                assert trial is not None
                self._trials[plan][world] = trial

    def _try(self, attempts: Sequence[tuple[int, Sequence[Chooser]]]) -> None:
        trials = together(self._worlds.attempt(*attempt) for attempt in attempts)
        for (world, _), trial in zip(attempts, trials, strict=True):
            if trial is not None:
                self._trials.setdefault(trial.plan, {})[world] = trial

    def _moves(self, plan: Plan) -> int:
        return next(iter(self._trials[plan].values())).moves


@dataclass(frozen=True)
class Search(PlayerFactory):
    policy: Policy
    # Calls of the simulator for each move. A trial that has begun is finished.
    budget: int
    # Whether the network's values are of the score. Trials are paid in the unit of those values,
    # whatever the match pays.
    values_score: bool = False

    def player(self, game: Game, seed: int) -> "Planner":
        return Planner(self, np.random.default_rng(seed))

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        return _SearchInEnv(self.player(env.game, seed), env, self.policy)


@dataclass
class Planner(Player):
    """It searches once for each move, and so knows its answers until something has moved."""

    search: Search
    rng: np.random.Generator
    # Whether it draws its plan by the weights, in place of taking the best.
    explores: bool = False
    # By how much the last search's best plan beat the network's own.
    gain: float = 0.0
    _answers: dict[bytes, Analysis] = field(default_factory=dict)
    # The turn that was planned last, and its moves after the first.
    _rest: tuple[tuple[int, int], Plan] = ((-1, -1), ())

    def decide(self, match: Match) -> Play[int]:
        yield from ()  # Its trials make batches of their own, so it never waits for other games.
        legal = match.legal_actions()
        return self.analyse(match).action if len(legal) > 1 else legal[0]

    def analyse(self, match: Match) -> Analysis:
        key = _key(match.observe(match.mover, self.search.policy.architecture.obs_type))
        return self._answers[key] if key in self._answers else self._plan(match)

    def _plan(self, match: Match) -> Analysis:
        search, turn = self.search, (match.mover, match.progress.turn)
        evaluator = Predictions(search.policy.network(match.game))
        obs_type = search.policy.architecture.obs_type
        worlds = Worlds(match, evaluator, obs_type, search.values_score, self.rng)
        race = _Race(worlds, search.budget, self.rng)
        race.run(self._rest[1] if self._rest[0] == turn else ())
        plans, (_, trusted, level) = race.plans, race.standings()
        row = sample(trusted / TEMPERATURE, self.rng) if self.explores else trusted.argmax()
        (move, *rest), value = plans[row], level + float(trusted.max())
        self._answers, self._rest = {}, (turn, tuple(rest))
        self.gain = float(trusted.max() - trusted[0])
        count = match.game.layout.action_count
        for made, action in enumerate(move):
            # An action is as good as the best plan that has it.
            seen, best = worlds.opinions[move[:made]].observation, np.full(count, -np.inf)
            for (first, *_), standing in zip(plans, trusted, strict=True):
                if first[:made] == move[:made]:
                    best[first[made]] = max(best[first[made]], standing)
            self._answers[_key(seen)] = Analysis(action, softmax(best / TEMPERATURE), value)
        return next(iter(self._answers.values()))


def _key(observation: Observation) -> bytes:
    return b"".join(np.asarray(part).tobytes() for part in observation.values())


class _SearchInEnv(PolicyInEnv):
    player: Planner

    def analyse(self, observation: Observation) -> Analysis:
        """What `act` would choose, with weights for all the actions, and the choice's value."""
        return self.player.analyse(self.match_at(observation))
