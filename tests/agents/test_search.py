"""`search`. Its strength is measured by `teeter eval`."""

import copy

import numpy as np
import pytest
from playing import over, small, snapshot
from scipy.special import ndtr

import teeter
from teeter.agents import search
from teeter.agents.loading import resolve_agent
from teeter.agents.planning import MISSES, SHARES, Trial, Worlds
from teeter.agents.proposals import Proposals
from teeter.agents.weights import write_policy
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.jenga import rules as jenga
from teeter.envs.games.wreck_that_tower.pieces import SPOTS
from teeter.envs.physics.mujoco_table import MujocoTable

GAMES = ["jenga", "agnej", "domino_tower", "wreck_that_tower"]
PLANKS = [{"size": [0.06, 0.03, 0.012], "count": 4}]


@pytest.fixture
def searches(monkeypatch):
    """The race of each search that is made."""
    races, run = [], search._Race.run
    monkeypatch.setattr(search._Race, "run", lambda *call: races.append(call[0]) or run(*call))
    return races


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 3])
def test_it_searches_once_for_each_move_and_leaves_the_game_alone(game, players, searches):
    env, moves = small(game, max_turns=2, players=players), 0
    agent = teeter.agents.load("Search:4", env)
    env.reset(seed=0)
    while not over(env):
        twin, was = copy.deepcopy(env), (env.match.table.structure, env.match.mover)
        action = agent.act(env.last()[0])
        for each in (env, twin):
            each.step(action)
        assert snapshot(env) == snapshot(twin)
        moves += env.match.table.structure is not was[0] or env.match.mover != was[1]
    assert 0 < len(searches) <= moves


@pytest.mark.parametrize("budget", [1, 5, 40])
def test_its_budget_counts_the_calls_of_the_simulator(budget, monkeypatch):
    env, wait, waits = after_careful(5), MujocoTable.wait, []
    monkeypatch.setattr(MujocoTable, "wait", lambda table: waits.append(table) or wait(table))
    teeter.agents.load(f"search:{budget}", env).act(env.last()[0])
    assert min(budget, budget**search.PROPOSING) <= len(waits) <= budget


def test_it_gives_weights_for_legal_actions_and_a_value_and_repeats_itself():
    match = Match(Game("agnej", {"blocks": 8}), 0)
    factory = resolve_agent("search:16", match.game).factory
    first, again = (factory.player(match.game, 3).analyse(match) for _ in range(2))
    assert first.weights[match.legal_actions()].sum() == pytest.approx(1)
    assert first.weights[first.action] > 0
    assert -1 <= first.value <= 1
    np.testing.assert_equal(first, again)


def worlds_of(match, value=None):
    """With the shipped policy, and its values unless there is a function of the features."""
    layout, policy = match.game.layout, resolve_agent("trained", match.game).factory

    def network(vectors):
        logits, values = policy.network(match.game)(vectors)
        return logits, np.array([value(layout.read(v)) for v in vectors]) if value else values

    return Worlds(match, network, match.game.obs_type, False, np.random.default_rng(0))


def after_careful(turns, **options):
    env = teeter.make("wreck_that_tower", deck={"place_1": 1}, **options)
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.turn < turns:
        env.step(careful.act(env.last()[0]))
    return env


def trial(plan, worth, upset=None, blocks=0):
    return Trial(plan, worth, True, upset, 0, 1, True, blocks)


def standing_of(trials):
    return search._standing(trials, np.zeros(len(SHARES)), -1, search.STRANGER_DOUBT)


@pytest.mark.parametrize("game", GAMES[1:])
def test_a_trial_ends_where_the_next_player_sees_their_spots(game):
    """The network's value is a half there, and a loss before."""
    options = {"deck": {"place_2": 1}} if game == "wreck_that_tower" else {}
    match = Match(Game(game, options), 0)
    decision = match.game.layout.decision
    found = worlds_of(match, lambda seen: 0.5 if decision(seen) == "spot" else -1).attempt(0, ())
    assert (found.worth, found.moves) == (-0.5, 1 + (game == "wreck_that_tower"))


def test_the_next_player_is_not_expected_to_walk_into_a_loss_that_another_block_avoids():
    match = after_careful(1).match
    mover, decision, met = match.mover, match.game.layout.decision, []

    def value(seen):
        """The first block that the next player looks at is lost for them, and no other."""
        if decision(seen) != "spot" or seen.header["tower"] < 1.5:
            return 0.0
        met.append(seen["kind"]["chosen"].argmax())
        return -7.0 if met[-1] == met[0] else 0.25

    assert worlds_of(match, value).attempt(0, ()).worth == -0.25
    assert match.mover == mover
    assert len(set(met)) == 2


def test_the_network_keeps_to_what_is_open_in_each_world(monkeypatch):
    """A block that was left is taken up with no motion, and may be left again in some worlds."""
    monkeypatch.setattr(jenga, "may_leave", lambda state: state.table.fixed_miss == MISSES[0])
    match = Match(Game("jenga", {"levels": 6}), 0)
    match.state.pulls[1] = jenga.Pull(1, 0.0)
    ease, leave = match.game.layout.action("ease_plus", 1), match.game.layout.action("leave")

    def network(vectors):
        logits = np.zeros((len(vectors), match.game.layout.action_count))
        logits[:, [ease, leave]] = 9
        return logits, np.zeros(len(vectors))

    worlds = Worlds(match, network, match.game.obs_type, False, np.random.default_rng(0))
    first, second = (worlds.attempt(world, ()).plan[0] for world in range(2))
    assert first[:2] == (ease, leave)
    assert second[:2] == (ease, match.game.layout.action("finish"))


def test_no_position_is_worth_more_than_a_win():
    assert worlds_of(after_careful(1).match, lambda seen: -7).attempt(0, ()).worth == 1


@pytest.mark.parametrize("margin", [0.5, 1, 1.3, 1.9, 3])
def test_the_worlds_misses_give_the_risk_of_an_edge_in_any_direction(margin):
    """The margin is in standard deviations of the hand's error."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    falls = np.array(MISSES)[:, :2] @ [np.cos(angles), np.sin(angles)] > margin
    assert sum(SHARES) == pytest.approx(1)
    assert (SHARES @ falls).mean() == pytest.approx(ndtr(-margin), abs=0.06)
    assert falls[: search.FAR_WORLDS].any(axis=0).all() == (margin < 2)


def test_only_the_first_move_misses_as_its_world_says():
    match = Match(Game("wreck_that_tower", {"deck": {"place_2": 1}}), 0)
    worlds = worlds_of(match)
    plan = worlds.attempt(0, ()).plan[:1]
    aimed, missed = (worlds._follow(worlds.root(world), plan[0])[0].match for world in (0, 1))
    shift = missed.table.structure.position[-1] - aimed.table.structure.position[-1]
    assert shift[:2] == pytest.approx(np.multiply(MISSES[1][:2], 0.0015), abs=1e-4)
    assert match.table.fixed_miss is missed.table.fixed_miss is None


def test_its_first_bold_moves_put_a_whole_top_beyond_the_middle_of_the_tower():
    match = after_careful(2, blocks=PLANKS).match
    worlds = worlds_of(match)
    proposals = Proposals(worlds, worlds.root(0), np.random.default_rng(0))
    for move in (proposals.bold(), proposals.bold()):
        assert worlds.attempt(0, (move,)).upset is None
        blocks = worlds.after((move,)).match.table.structure
        below, top = blocks.position[:, 2].argsort()[-2:]
        assert np.hypot(*(blocks.position[top] - blocks.position[below])[:2]) > 0.02
        assert abs(np.sin(blocks.heading[top] - blocks.heading[below])) > 0.99


def test_it_tries_every_one_of_a_few_open_spots_until_one_stands():
    env = after_careful(1, blocks=PLANKS, hand_error=0)
    layout = env.game.layout
    far_out = layout.action("place", int(np.abs(SPOTS - [0.75, 0]).sum(axis=1).argmin()))
    while (env.match.progress.turn, env.match.progress.decision) != (2, "spot"):
        env.step(far_out if env.match.is_legal(far_out) else env.match.legal_actions()[0])
    worlds, spots = worlds_of(env.match), env.match.legal_actions()[6::13]
    falls = [action for action in spots if worlds.attempt(0, ((action,),)).upset == 0]
    stands, seen = min(set(spots) - set(falls)), env.last()[0]
    mask = np.isin(np.arange(layout.action_count), [*falls[:3], stands]).astype(np.int8)
    assert mask.sum() == 4
    assert teeter.agents.load("search:16", env).act(seen | {"action_mask": mask}) == stands


def test_it_pairs_a_bold_move_with_the_longest_footings(searches):
    blocks = [{"size": [0.03] * 3, "count": 2}, *PLANKS]
    env = teeter.make("wreck_that_tower", deck={"place_2": 1}, blocks=blocks)
    env.reset(seed=0)
    worlds = worlds_of(env.match)
    wide = Proposals(worlds, worlds.root(0), np.random.default_rng(0)).wide()
    assert env.game.layout.moves[wide[0]] == ("pick", 1)
    teeter.agents.load("search:64", env).act(env.last()[0])
    overhangs = []
    for plan, (first, *_) in searches[0].trials.items():
        if len(plan) == 2 and first.upset is None:
            blocks = searches[0]._worlds.after(plan).match.table.structure
            below, top = blocks.position[blocks.position[:, 2].argsort()[-2:]]
            overhangs.append(np.hypot(*(top - below)[:2]))
    assert sum(each > 0.02 for each in overhangs) >= 4


def test_a_later_move_that_would_fall_in_a_world_is_left_to_the_network_there():
    match = Match(Game("wreck_that_tower", {"deck": {"place_2": 1}, "hand_error": 0.005}), 0)
    worlds, layout = worlds_of(match), match.game.layout
    flat = (layout.action("pick", 2), layout.action("hold", 0))
    middle, corner = (layout.action("place", spot) for spot in (len(SPOTS) // 2, 0))
    plan = (*flat, middle), (*flat, corner)
    trials = [worlds.attempt(world, plan) for world in range(len(MISSES))]
    assert (trials[0].plan, trials[0].upset) == (plan, None)
    assert {trial.plan for trial in trials} == {plan, plan[:1]}


def test_it_does_not_search_again_after_a_move_that_tells_it_nothing(searches):
    """Easing a loose block goes the same way in every world."""
    env, decisions = teeter.make("jenga", levels=8), []
    env.reset(seed=1)
    agent = teeter.agents.load("search", env)
    while env.match.progress.turn < 2:
        known, decision = len(searches), env.match.progress.decision
        env.step(agent.act(env.last()[0]))
        decisions.append((decision, len(searches) > known))
    assert set(decisions) == {("pick", True), ("commit", False), ("place", True)}


def test_a_plan_that_only_ends_otherwise_is_kept_if_it_does_better_or_may_mend_a_fall():
    def pull(plan, worth, upset=None):
        return trial(plan, worth, upset)._replace(places=False)

    known, other = ((1,),), ((1,), (), (7,))
    assert search._adds_nothing(pull(other, 0.01), [pull(known, 0), pull(known, -1, 1)])
    assert not search._adds_nothing(pull(other, 0.01), [pull(known, 0), pull(known, -1, 2)])
    assert not search._adds_nothing(pull(other, 0.2), [pull(known, 0)])
    assert not search._adds_nothing(pull(((2,),), 0), [pull(known, 0)])


def test_a_carry_that_arrives_twice_is_not_taken_to_be_safe():
    env = teeter.make("agnej", blocks=6)
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.decision != "take":
        env.step(careful.act(env.last()[0]))
    worlds = worlds_of(env.match)
    trials = [worlds.attempt(world, ()) for world in range(2)]
    assert [trial.upset for trial in trials] == [None, None]
    assert not standing_of(trials).is_settled


def test_it_votes_as_its_network_does(searches):
    env = teeter.make("agnej")
    env.reset(seed=0)
    voter, trained = (teeter.agents.load(name, env) for name in ("style:early_vote", "trained"))
    while env.match.progress.decision != "vote":
        env.step(voter.act(env.last()[0]))
    env.step(action := teeter.agents.load("search", env).act(seen := env.last()[0]))
    assert env.game.layout.moves[action].verb == "refuse"
    assert (action, len(searches[0].trials)) == (trained.act(seen), 1)


def test_its_weights_lead_to_a_plan_that_the_network_would_never_play(searches):
    """So must those of its last decision, at which the network's own choice was never tried."""
    match = after_careful(2, blocks=PLANKS).match
    planner = resolve_agent("search:4:trained:v1", match.game).factory.player(match.game, 0)
    planner.explores, strange = True, 0
    for _ in range(12):
        at, planner._answers = match.clone(), {}
        while at.progress.decision != "spot":
            at.apply_action(planner.analyse(at).action)
        action, weights, _ = planner.analyse(at)
        [trials] = (each for [move], each in searches[-1].trials.items() if move[-1] == action)
        if trials[0].surprise > search.STRANGE:
            strange += 1
            assert weights[action] > 0.2 * weights.sum()
    assert strange


def test_a_search_that_explores_favours_the_strange_plans_that_another_doubts():
    usual, strange = [trial(1, 0)], [trial(2, 0)._replace(surprise=20)]

    def lead(doubt):
        race = search._Race(None, 64, doubt, None)
        race.trials = {1: usual, 2: strange}
        return race.standings()[2].hoped - race.standings()[1].hoped

    assert lead(search.STRANGER_DOUBT) < 0 < lead(-search.CURIOSITY)


def test_a_search_that_explores_plays_thin_margins_that_gain_nothing_and_does_not_teach_them():
    """Early in a game between careful players, many spots are safe."""
    env = teeter.make("domino_tower")
    careful, game, played, weighed = teeter.agents.load("careful", env), env.game, 0, 0
    for seed in range(24):
        env.reset(seed=seed)
        while env.match.progress.turn < 5 + seed % 3:
            env.step(careful.act(env.last()[0]))
        planner = resolve_agent("search:8:trained:v1", game).factory.player(game, seed)
        at, planner.explores = env.match.clone(), True
        while at.progress.decision != "spot":
            at.apply_action(planner.analyse(at).action)
        action, weights, _ = planner.analyse(at)
        spots = game.layout.read(at.observe(at.mover)["observation"])["spot"]
        is_thin = np.minimum(spots["footing"], spots["weakest"]) < 0.002
        played += is_thin[game.layout.moves[action].row]
        weighed += weights[game.layout.action("place") + np.flatnonzero(is_thin)].sum()
    assert played >= 3
    assert weighed < played / 4


def test_a_plan_that_a_far_miss_brought_down_is_feared_for_the_nearer_ones():
    """On average, one in seven of all misses crosses an edge that is less than 2.8 away."""
    far = range(search.FAR_WORLDS)
    trials = [trial(1, -1, 0) if world == 2 else trial(1, 0, None, world) for world in far]
    assert standing_of(trials).trusted == pytest.approx(-1 / 7, abs=0.04)


def test_a_trap_that_only_a_far_miss_would_spoil_keeps_most_of_its_worth():
    trials = [trial(1, 0.4 * (world == 0), blocks=world) for world in range(search.FAR_WORLDS)]
    assert standing_of(trials).found > 0.25
    not_built_on = [each._replace(saw_spots=False) for each in trials]
    assert standing_of(not_built_on).found == pytest.approx(0.4 / search.FAR_WORLDS)


def test_the_luck_of_a_world_is_not_credited_to_the_plans_that_met_it():
    race, luck = search._Race(None, 64, 0, None), [0.5, -0.5, 0.1]
    for plan, merit, worlds in [(1, 0.0, 1), (2, 0.2, 2), (3, 0.0, 3)]:
        race.trials[plan] = [trial(plan, merit + luck[w], blocks=w) for w in range(worlds)]
    found = [each.found for each in race.standings().values()]
    assert np.subtract(found, found[0]) == pytest.approx([0, 0.2, 0], abs=0.02)


def test_a_fall_counts_by_the_share_of_the_hands_errors_that_its_world_stands_for():
    def standing(falls_in, worlds):
        trials = [trial(1, -1, 0) if w == falls_in else trial(1, 0, None, w) for w in range(worlds)]
        return standing_of(trials)

    assert standing(None, search.FAR_WORLDS).is_settled
    assert not standing(2, search.FAR_WORLDS).is_settled
    assert standing(2, len(SHARES)).trusted == pytest.approx(-0.01)
    assert standing(7, len(SHARES)).trusted == pytest.approx(-0.095)
    assert standing(None, 1).trusted < standing(None, 3).trusted < 0


@pytest.mark.parametrize("name", ["search:2", "careful"])
def test_an_agent_that_looks_at_its_environment_keeps_to_the_observation_that_it_is_given(name):
    env = small("jenga", observation="poses")
    env.reset(seed=0)
    agent, seen, twin = teeter.agents.load(name, env), env.last()[0], copy.deepcopy(env)
    twin.step(favourite := agent.act(seen))
    with pytest.raises(ValueError, match="can only act on what the mover sees"):
        agent.act(twin.last()[0])
    least = int(np.setdiff1d(env.match.legal_actions(), favourite)[-1])
    only_that = np.eye(len(seen["action_mask"]), dtype=np.int8)[least]
    assert agent.act(seen | {"action_mask": only_that}) == least
    with pytest.raises(ValueError, match="opens none of the legal actions"):
        agent.act(seen | {"action_mask": 1 - seen["action_mask"]})
    assert np.array_equal(env.last()[0]["action_mask"], seen["action_mask"])


@pytest.mark.parametrize("table", ["outcome", "score"])
@pytest.mark.parametrize(("training", "worth"), [("outcome", 0), ("score", 1)])
def test_a_trial_is_paid_in_the_unit_of_the_networks_values(training, worth, table, tmp_path):
    """The game is cut off after a placement, which scores 1 and decides nothing."""
    env = small("jenga", reward=table, max_turns=1)
    policy, file = resolve_agent("trained", env.game).factory, tmp_path / "w.safetensors"
    write_policy(file, policy, Game("jenga", {"reward": training}), steps=0)
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.decision != "place":
        env.step(careful.act(env.last()[0]))
    planner = teeter.agents.load(f"search:12:{file}", env)
    assert planner.analyse(env.last()[0]).value == pytest.approx(worth, abs=0.06)


@pytest.mark.parametrize(("points", "worth"), [(20, 1.05), (2, 1.5), (0.5, 1.5)])
def test_points_are_weighed_against_those_that_are_still_to_come(points, worth, monkeypatch):
    """Or else its doubts, which are sized for a win, would be lost in the values' noise."""
    match = Match(Game("jenga", {"levels": 6, "players": 1}), 0)
    policy = resolve_agent("trained", match.game).factory
    shipped = policy.network(match.game)

    def network(vectors):
        return shipped(vectors)[0], np.full(len(vectors), points)

    worlds = Worlds(match, network, match.game.obs_type, True, np.random.default_rng(0))
    assert worlds.attempt(0, ()).worth == pytest.approx(worth)
    monkeypatch.setattr(type(policy), "network", lambda *_: network)
    planner = search.Search(policy, 8, values_score=True).player(match.game, 0)
    assert planner.analyse(match).value == pytest.approx(points + 1)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("options", [{}, {"friction": (0.3, 0.5), "density": (500, 700)}])
def test_only_jengas_worlds_are_guesses(game, options):
    env = small(game, **options)
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.turn < 1:
        env.step(careful.act(env.last()[0]))
    assert worlds_of(env.match).are_guesses == (game == "jenga")


def test_among_guesses_it_leaves_a_sure_network_only_for_a_large_gain(monkeypatch):
    match = Match(Game("jenga", {"levels": 6}), 0)
    layout, forces = match.game.layout, match.table.resistance
    own, other, *_ = (block for block in range(12) if forces[block] < 0.1)
    eases = [layout.action("ease_plus", block) for block in (own, other)]

    def network(vectors):
        """The rival is thought to be 0.3 better off once the favourite block lies on top."""
        logits = np.full((len(vectors), layout.action_count), -20.0)
        logits[:, [*eases, layout.action("finish")]] = 9, 0, 9
        depths = [layout.read(vector)["block"]["depth"][own] for vector in vectors]
        return logits, 0.3 * np.equal(depths, 0)

    policy = resolve_agent("trained", match.game).factory
    monkeypatch.setattr(type(policy), "network", lambda *_: network)

    def choice():
        return search.Search(policy, 64).player(match.game, 0).analyse(match).action

    assert choice() == eases[0]
    monkeypatch.setattr(search, "DOUBT_OF_GUESSES", search.STRANGER_DOUBT)
    assert choice() != eases[0]


def test_it_plans_only_in_what_its_player_can_know(monkeypatch):
    env, imagine, observers = small("jenga"), Match.imagine, []
    monkeypatch.setattr(Match, "imagine", lambda *call: observers.append(call[2]) or imagine(*call))
    env.reset(seed=0)
    teeter.agents.load("search:30", env).act(env.last()[0])
    assert set(observers) == {0}


def test_the_order_of_the_deck_does_not_change_its_choice():
    env = teeter.make("wreck_that_tower")
    for seed in range(3):
        env.reset(seed=seed)
        tables = env, env.imagine(99)
        first, second = (teeter.agents.load("search:8", t, 1).act(t.last()[0]) for t in tables)
        assert first == second


def test_it_survives_turns_in_which_its_network_brings_the_tower_down():
    """Each game of Agnej's policy against itself ends in a trap, so trials must show a way out."""
    env, saved = teeter.make("agnej"), []
    for seed in range(6):
        env.reset(seed=seed)
        policy = teeter.agents.load("trained", env)
        while not over(env):
            turn, before = env.last()[4]["turn"], copy.deepcopy(env)
            while not over(env) and env.last()[4]["turn"] == turn:
                env.step(policy.act(env.last()[0]))
        planner = teeter.agents.load("search:48", before, seed)
        while not over(before) and before.last()[4]["turn"] == turn:
            before.step(planner.act(before.last()[0]))
        saved.append(not over(before))
        if sum(saved) == 2:
            break
    assert sum(saved) == 2
