"""A search over whole turns. It proposes plans, and tries the most hopeful in shared worlds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, takewhile, zip_longest
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from teeter.agents.networks.inference import sample
from teeter.agents.planning import RINGS, SHARES, Move, Node, Plan, Trial, Worlds, choices, key
from teeter.agents.policy import Policy, PolicyInEnv
from teeter.agents.proposals import Proposals
from teeter.agents.protocol import Agent, Player, PlayerFactory
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Play
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Observation

# The budget to this power goes on new plans in any position. In a bad one, this share of it may.
PROPOSING, PROPOSING_IN_NEED = 0.6, 0.75
# This share of it goes on pairs of placements that are chosen together.
PAIRING = 0.2
# The kinds of move that are proposed in turn, at first and in a bad position.
Kind = Callable[[Proposals], Move | None]
SAFE, BOLD, OTHER = Proposals.safe, Proposals.bold, Proposals.other
AT_FIRST, IN_NEED = (BOLD, SAFE, BOLD, SAFE, BOLD, OTHER), (SAFE, SAFE, SAFE, OTHER)
# Nothing is at stake if so many plans have stood, and all their trials are this close in worth.
FEW_PLANS, CALM = 4, 0.02
# A position is bad while the best plan loses this much to its risks.
BAD = 0.08
# A plan that stands when aimed well and at every far miss needs no nearer ones.
FAR_WORLDS = RINGS[0][0] + RINGS[1][0]
# This is added to each miss's share where values are averaged, since they are noisy.
EVEN = 0.03
# The network would never have played what it finds less likely than its favourite by so many
# powers of e. Such a plan's value is the least to be trusted, and this much is taken from it.
STRANGE, STRANGER_DOUBT = 6.0, 0.03
# It is this much where the worlds are guesses. Among many risky plans, one will stand in a few of
# those by luck, and the network has learned from far more.
DOUBT_OF_GUESSES = 0.75
# A search that explores adds this much instead, as it draws the plan to play: the values of what a
# network never plays are wrong until it has been played. Its weights get no such bonus, or they
# would teach a network to take risks for nothing.
CURIOSITY = 0.08
# The risk that is feared for a plan that has stood once, and what is added for a strange one.
RISK, STRANGER_RISK = 0.1, 0.2
# Once a miss has brought a plan down, this share of the misses that it has not met is feared too.
EDGE_RISK = 0.25
# A plan that is worth this much more gets a factor of e more weight. A decision's weights add
# up to this much at least.
TEMPERATURE, LEAST_SHARE = 0.03, 1e-6


class Analysis(NamedTuple):
    action: int
    # For all actions. Those that were tried share 1, by what their best plans are worth. They share
    # less where a search that explores has left its best plan.
    weights: Floats
    # What the action is worth to the mover, in the unit of the network's values.
    value: float


class _Standing(NamedTuple):
    """What a plan is worth."""

    found: float  # By its trials.
    standing: float  # By those in which nothing fell.
    hoped: float  # If its further trials go well.
    trusted: float  # With the risk that its trials may have missed.
    # Whether more trials would tell nothing new.
    is_settled: bool


class _Race:
    """The plans for one turn, and their trials."""

    def __init__(self, worlds: Worlds, budget: int, doubt: float, rng: np.random.Generator) -> None:
        self._worlds, self._budget, self._doubt, self._rng = worlds, budget, doubt, rng
        self.trials: dict[Plan, list[Trial]] = {}  # The nth is in the nth world.
        self._proposals: dict[Node, Proposals] = {}
        self._refined: dict[Plan, Iterator[Plan]] = {}

    def run(self, earlier: Plan) -> None:
        """It starts with the network's own plan, and with what is left of an earlier one."""
        own = self._try(())
        # A vote, say, is left to the network. Its values are those of an even game, so by them a
        # stronger player would give up its edge for a draw.
        if self._worlds.moves_nothing(own[:1]):
            return
        self._start(own)
        if any(earlier) and self._worlds.calls < self._budget:
            self._try(earlier)
        self._pair_up(self.trials[own][0])
        kinds, enough = cycle(AT_FIRST), self._worlds.calls + self._budget**PROPOSING
        while self._worlds.calls < min(enough, self._budget) and self._propose(kinds):
            if self._is_calm():
                return
        kinds = cycle(IN_NEED)
        while self._worlds.calls < self._budget and self._go_on(kinds):
            pass

    def standings(self, doubt: float | None = None) -> dict[Plan, _Standing]:
        luck, doubt = self._luck(), self._doubt if doubt is None else doubt
        upsets = (t.worth for each in self.trials.values() for t in each if t.upset is not None)
        worst = min(upsets, default=np.inf)
        return {plan: _standing(ts, luck, worst, doubt) for plan, ts in self.trials.items()}

    def _start(self, own: Plan) -> None:
        trials = self.trials[own]
        while len(trials) < FAR_WORLDS and (trials[0].upset is None or self._worlds.are_guesses):
            if self._worlds.calls > self._budget / 3:
                break
            self._again(own)
        # A world in which the next player must build tells new plans apart best.
        like = next((world for world, trial in enumerate(trials) if trial.saw_spots), 0)
        if like and trials[0].upset is None:
            self._worlds.deal(0, like)
            trials[0] = self._worlds.attempt(0, own)

    def _pair_up(self, own: Trial) -> None:
        """Try a bold move on each of some wide ones, if the turn has two placements to go.

        Neither of the two is worth anything alone, so changing one move at a time would miss them.
        """
        worlds = self._worlds
        enough = min(worlds.calls + PAIRING * self._budget, self._budget)
        while own.places and own.moves == 2 and worlds.calls < enough:
            if not (wide := self._from(()).wide()):
                return
            if worlds.goes_on((wide,)) and (bold := self._from((wide,)).bold()):
                self._try((wide, bold))

    def _is_calm(self) -> bool:
        trials = [trial for each in self.trials.values() for trial in each]
        is_level = np.ptp([trial.worth for trial in trials]) < CALM
        return len(self.trials) >= FEW_PLANS and is_level and all(t.upset is None for t in trials)

    def _go_on(self, kinds: Iterator[Kind]) -> bool:
        """Try what promises most next, if anything does."""
        standings = self.standings()
        settled = [each for each in standings.values() if each.is_settled]
        best = max(settled, key=lambda each: each.trusted, default=None)
        open_plans = [plan for plan, each in standings.items() if not each.is_settled]
        hopeful = max(open_plans, key=lambda plan: standings[plan].hoped, default=None)
        # A plan that fell when it was aimed well waits until there is no new one.
        has_stood = hopeful and any(trial.upset is None for trial in self.trials[hopeful])
        is_due = hopeful and (best is None or standings[hopeful].hoped > best.trusted)
        if hopeful and is_due and has_stood:
            return self._again(hopeful)
        if best and self._refine(standings, best.trusted):
            return True
        is_bad = best is None or best.standing - best.found > BAD
        has_time = self._worlds.calls < PROPOSING_IN_NEED * self._budget or not is_due
        if is_bad and has_time and self._propose(kinds):
            return True
        return bool(hopeful and is_due and self._again(hopeful))

    def _refine(self, standings: dict[Plan, _Standing], bar: float) -> bool:
        """Try a spot beside that of a plan that would be clearly best, but for its risk."""
        for plan in sorted(standings, key=lambda plan: -standings[plan].standing):
            trials = self.trials[plan]
            if standings[plan].standing > bar + BAD and trials[0].upset is None:
                if plan not in self._refined:
                    self._refined[plan] = self._beside(plan)
                if any(map(self._is_new, self._refined[plan])):
                    return True
        return False

    def _beside(self, plan: Plan) -> Iterator[Plan]:
        which = _weak_move(self.trials[plan], len(plan))
        if which < len(plan) and plan[which]:
            for move in self._from(plan[:which]).beside(plan[which])[:3]:
                yield (*plan[:which], move, *plan[which + 1 :])

    def _propose(self, kinds: Iterator[Kind]) -> bool:
        """Try a good plan with one move chosen anew, or else a new first move."""
        standings, rng = self.standings(), self._rng
        plans = [plan for plan, (first, *_) in self.trials.items() if first.upset != 0]
        for _ in range(4 * len(AT_FIRST)):
            plan, which = Plan(), 0
            if plans and rng.random() < 0.5:
                hopes = np.array([standings[plan].hoped for plan in plans])
                plan = plans[sample(hopes / TEMPERATURE, rng)]
                first = self.trials[plan][0]
                which = first.moves - 1 if first.upset is None else first.upset
                if not first.places:
                    which = min(which, _weak_move(self.trials[plan], which))
            before = (*plan, *[()] * which)[:which]
            if (move := next(kinds)(self._from(before))) and self._is_new((*before, move)):
                return True
        return False

    def _from(self, moves: Plan) -> Proposals:
        node = self._worlds.after(moves)
        if node not in self._proposals:
            self._proposals[node] = Proposals(self._worlds, node, self._rng)
        return self._proposals[node]

    def _is_new(self, plan: Plan) -> bool:
        known, calls = len(self.trials), self._worlds.calls
        self._try(plan)
        return len(self.trials) > known or self._worlds.calls > calls

    def _try(self, plan: Plan) -> Plan:
        trial = self._worlds.attempt(0, plan)
        if not any(_adds_nothing(trial, known) for known in self.trials.values()):
            self.trials.setdefault(trial.plan, [trial])
        return trial.plan

    def _again(self, plan: Plan) -> bool:
        self.trials[plan].append(self._worlds.attempt(len(self.trials[plan]), plan))
        return True

    def _luck(self) -> Floats:
        """What each world adds to any plan, as fitted to the trials in which nothing fell."""
        worth, stood = np.zeros((2, len(self.trials), len(SHARES)))
        for row, trials in enumerate(self.trials.values()):
            for world, trial in enumerate(trials):
                worth[row, world], stood[row, world] = trial.worth, trial.upset is None
        luck, stood = np.zeros(len(SHARES)), stood * (stood.sum(1, keepdims=True) > 1)
        for _ in range(4):
            merit = ((worth - luck) * stood).sum(1) / stood.sum(1).clip(min=1)
            luck = ((worth - merit[:, None]) * stood).sum(0) / stood.sum(0).clip(min=1)
        return luck


def _standing(trials: list[Trial], luck: Floats, worst: float, doubt: float) -> _Standing:
    """`worst` is the least that any plan has come to in which something fell."""
    count, first = len(trials), trials[0]
    stood = [world for world, trial in enumerate(trials) if trial.upset is None]
    worth = np.array([trials[world].worth - luck[world] for world in stood])
    # A trap lies where the block lands, so a far miss counts for little if the rival builds on it.
    if built_on := [n for n, world in enumerate(stood) if first.places and trials[world].saw_spots]:
        shares = np.take(SHARES, stood) + EVEN
        worth[built_on] = np.average(worth[built_on], weights=shares[built_on])
    standing = sum(worth) / len(stood) if stood else sum(t.worth for t in trials) / count
    found = standing
    for share, trial in zip(SHARES, trials, strict=False):
        if trial.upset is not None:
            is_a_miss = trial.places and trial.upset == 0
            found += (trial.worth - standing) * (share if is_a_miss else 1 / count)
    is_safe = (first.places or _is_foreseen(trials)) and len(stood) == count >= FAR_WORLDS
    has_no_chance = count > 1 and all(trial.blocks == first.blocks for trial in trials)
    is_settled = is_safe or has_no_chance or count == len(SHARES)
    strange = min(first.surprise / STRANGE, 1)
    hoped = found - doubt * strange
    feared = 0 if is_settled else (RISK + STRANGER_RISK * strange) / count
    if first.places and not is_settled and any(trial.upset == 0 for trial in trials):
        feared += EDGE_RISK * sum(SHARES[count:])
    return _Standing(found, standing, hoped, hoped - feared * max(found - worst, 0.1), is_settled)


def _weak_move(trials: list[Trial], otherwise: int) -> int:
    return next((trial.upset for trial in trials if trial.upset is not None), otherwise)


def _adds_nothing(new: Trial, known: list[Trial]) -> bool:
    """Whether a plan only ends otherwise than a known one, does no better, and mends no fall.

    It would take all the same risks, and be tried for them again.
    """
    pairs = zip_longest(new.plan, known[0].plan, fillvalue=())
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    may_mend = any(trial.upset is not None and trial.upset >= shared for trial in known)
    return shared > 0 and not (new.places or may_mend or new.worth > known[0].worth + BAD)


def _is_foreseen(trials: list[Trial]) -> bool:
    """Whether the first move looks the same in every world, so that making it tells nothing."""
    sights = {trial.sight for trial in trials}
    return len(trials) > 1 and len(sights) == 1 and None not in sights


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
    """It knows its answers from one search until something happens that it did not foresee."""

    search: Search
    rng: np.random.Generator
    # Whether it draws a hopeful plan and favours strange ones, in place of taking the best.
    explores: bool = False
    # By how much the last search's best plan beat the network's own.
    gain: float = 0.0
    _answers: dict[bytes, Analysis] = field(default_factory=dict)
    # The turn that was planned last, and its moves after the first.
    _rest: tuple[tuple[int, int], Plan] = ((-1, -1), ())

    def decide(self, match: Match) -> Play[int]:
        yield from ()  # It asks its network itself, so it never waits for other games.
        legal = match.legal_actions()
        return self.analyse(match).action if len(legal) > 1 else legal[0]

    def analyse(self, match: Match) -> Analysis:
        seen = key(match.observe(match.mover, self.search.policy.architecture.obs_type))
        return self._answers[seen] if seen in self._answers else self._plan(match)

    def _plan(self, match: Match) -> Analysis:
        search, turn = self.search, (match.mover, match.progress.turn)
        network, obs_type = search.policy.network(match.game), search.policy.architecture.obs_type
        worlds = Worlds(match, network, obs_type, search.values_score, self.rng)
        doubt = DOUBT_OF_GUESSES if worlds.are_guesses else STRANGER_DOUBT
        race = _Race(worlds, search.budget, -CURIOSITY if self.explores else doubt, self.rng)
        race.run(self._rest[1] if self._rest[0] == turn else ())
        plans, standings = list(race.trials), list(race.standings(doubt).values())
        merits = np.array([each.trusted for each in standings])
        row = best = int(merits.argmax())
        if self.explores:
            hopes = np.array([each.hoped for each in race.standings().values()])
            row = sample(2 * hopes / TEMPERATURE, self.rng)
        (move, *rest), value = plans[row], standings[best].found * worlds.unit
        self._answers, self._rest = {}, (turn, tuple(rest))
        self.gain = float(merits[best] - merits[0])
        for made, action in enumerate(move):
            seen, log_probs, _ = worlds.opinions[move[:made]]
            if log_probs[action] == -np.inf:  # It was open only in another world.
                break
            worth = np.full(len(log_probs), -np.inf)
            for (first, *_), merit in zip(plans, merits, strict=True):
                if first[:made] == move[:made]:
                    worth[first[made]] = max(worth[first[made]], merit)
            share = max(np.exp((worth.max() - merits[best]) / TEMPERATURE), LEAST_SHARE)
            self._answers[key(seen)] = Analysis(action, share * softmax(worth / TEMPERATURE), value)
        if _is_foreseen(race.trials[plans[row]]) and not any(rest[:1]):
            seen, log_probs, _ = worlds.opinion(worlds.after((move,)))
            action, layout = int(log_probs.argmax()), match.game.layout
            # A placement has a search of its own, in which the hand misses as the worlds say.
            if not choices(layout)[action] and layout.moves[action].verb != PLACE:
                self._answers[key(seen)] = Analysis(action, np.exp(log_probs), value)
        return next(iter(self._answers.values()))


class _SearchInEnv(PolicyInEnv):
    player: Planner

    def analyse(self, observation: Observation) -> Analysis:
        """What `act` would choose, with weights for all the actions, and the choice's value."""
        return self.player.analyse(self.match_at(observation))
