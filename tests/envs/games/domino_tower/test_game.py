"""The game on the real table, through the ordinary actions."""

import numpy as np
import pytest
from playing import over

import teeter
from teeter.envs.errors import InputError
from teeter.envs.games.domino_tower import rules
from teeter.envs.games.domino_tower.guide import GUIDE
from teeter.envs.games.domino_tower.offers import ACROSS, ALONG, UPRIGHT
from teeter.envs.games.domino_tower.pieces import sticks
from teeter.envs.spaces.layout import Move
from teeter.experiments.studies.domino_tower import drift, tipping

each_mode = pytest.mark.parametrize("physics", ["quick", "full"])


def game(**options):
    env = teeter.make("domino_tower", **{"storeys": 3, "hand_error": 0, **options})
    env.reset(seed=0)
    return env


def seen(env):
    return env.layout.read(env.last()[0]["observation"])


def step(env, verb, row):
    env.step(env.layout.action(verb, row))


def place(env, x, y):
    """Take the spot that is nearest to this point, in millimetres."""
    spots = seen(env)["spot"]
    away = np.linalg.norm(spots["position"][:, :2] * 1000 - (x, y), axis=1)
    step(env, "place", int(np.where(spots["present"], away, np.inf).argmin()))


def through(env, storey, x=0, y=0):
    step(env, "through", storey)
    place(env, x, y)


def put(env, target, stance, x, y=0):
    step(env, "on", target)
    if env.last()[4]["decision"] == "stance":
        step(env, "stance", stance)
    place(env, x, y)


def arch(env):
    through(env, env.options.storeys - 1)
    put(env, 0, UPRIGHT, -40)
    put(env, 0, UPRIGHT, 40)
    put(env, 1, ALONG, 0)


@pytest.mark.parametrize("twist", [False, True])
@pytest.mark.parametrize("storeys", [3, 4, 5, 6])
def test_the_bare_tower_stands_for_a_minute(storeys, twist):
    assert drift(storeys, twist, "quick") < 1e-4


def test_the_bare_tower_stands_for_a_minute_in_fine_steps():
    assert drift(3, False, "full") < 1e-4


@each_mode
def test_weight_on_one_end_brings_a_stick_down_and_a_counterweight_saves_it(physics):
    for counterweight in (False, True):
        env = game(physics=physics)
        through(env, 2)
        put(env, 0, UPRIGHT, 40)
        if counterweight:
            put(env, 0, UPRIGHT, -40)
        assert not over(env)
        put(env, 1, UPRIGHT, 40)
        assert env.last()[4].get("outcome") == (None if counterweight else "fall")


@each_mode
@pytest.mark.parametrize("storey", [1, 2])
def test_a_stick_that_wedges_in_its_tunnel_loses_with_its_own_outcome(physics, storey):
    env = game(physics=physics)
    through(env, storey, 27)
    assert env.last()[4]["outcome"] == "wedged"
    assert env.match.result().losers == (0,)


def test_filming_a_fall_changes_no_pose_and_no_outcome():
    for seed in range(8):
        plain, filmed, rng = game().match, game().match, np.random.default_rng(seed)
        while not plain.is_over:
            action = rng.choice(plain.legal_actions())
            plain.apply_action(action)
            filmed.apply_action(action, [])
        assert np.array_equal(plain.table.structure.pose, filmed.table.structure.pose)
        assert plain.result() == filmed.result()


def test_the_guide_says_which_stick_wedged():
    env = game()
    step(env, "through", 2)
    before = env.match.clone()
    place(env, 27, 0)
    account = GUIDE.tell(before.state, Move("place"), env.match.state)
    assert account.lines[-1] == "Stick 0 wedged in its tunnel."


@each_mode
def test_a_heavy_weight_levers_the_dominoes_down_too(physics):
    assert tipping(0.2, 0, physics).dominoes
    assert tipping(0.2, 0.2, physics) == (0, 0)


@each_mode
def test_a_nudge_moves_a_stick_5_mm_with_its_riders(physics):
    env = game(physics=physics)
    arch(env)
    before = env.match.table.structure.position
    step(env, "nudge_forward", 0)
    moved = (env.match.table.structure.position - before)[:, 0]
    assert moved == pytest.approx([0.005] * 4 + [0] * 12, abs=5e-4)
    assert (seen(env).header["moved"], seen(env).header["nudges"]) == (1, 1)


def test_nudging_is_the_way_out_when_both_sticks_are_on_the_brink():
    def trap():
        env = game()
        through(env, 1, 21, -8.5)
        through(env, 2, 21, 8.5)
        return env

    env = trap()
    put(env, 1, UPRIGHT, 31.5, 8.5)
    assert env.last()[4]["outcome"] == "fall"
    env = trap()
    nudger = teeter.agents.load("style:nudger", env)
    while not over(env) and env.last()[4]["turn"] < 3:
        env.step(nudger.act(env.last()[0]))
    assert not over(env)


@each_mode
def test_a_post_pulled_from_under_a_lintel_brings_it_down(physics):
    env = game(physics=physics, sticks=5)
    arch(env)
    put(env, 3, ACROSS, 0)
    step(env, "pull_back", 1)
    assert env.last()[4]["outcome"] == "fall"


@each_mode
@pytest.mark.parametrize(("verb", "stick"), [("lift", 4), ("pull_forward", 5)])
def test_a_stick_that_carries_nothing_comes_out_and_goes_higher(physics, verb, stick):
    env = game(physics=physics, sticks=7)
    arch(env)
    put(env, 3, ACROSS, -17)
    through(env, 1)
    put(env, 3, ACROSS, 0)
    step(env, verb, stick)
    assert stick not in env.match.table.structure
    assert seen(env).header["taken"]
    put(env, 6, ACROSS, 0)
    assert (over(env), env.last()[4]["turn"]) == (False, 8)


def test_taking_the_counterweight_out_tips_the_stick():
    env = game(sticks=4)
    through(env, 2)
    put(env, 0, UPRIGHT, -40)
    put(env, 0, UPRIGHT, 40)
    put(env, 2, UPRIGHT, 40)
    step(env, "lift", 1)
    assert env.last()[4]["outcome"] == "fall"


def test_a_game_places_all_24_sticks_and_then_moves_one():
    env = teeter.make("domino_tower")
    env.reset(seed=0)
    careful, verbs = teeter.agents.load("careful", env), []
    while not over(env) and env.last()[4]["turn"] < 25:
        action = careful.act(env.last()[0])
        verbs.append(env.layout.moves[action].verb)
        env.step(action)
    assert not over(env)
    assert sticks(env.match.table.structure) == list(range(24))
    assert sum(verb.startswith(("lift", "pull")) for verb in verbs) == 1
    assert len(env.blocks()) == 48


@pytest.mark.parametrize("seed", range(6))
def test_careful_beats_random(seed):
    env = teeter.make("domino_tower")
    env.reset(seed=seed)
    names = ["careful", "random"] if seed % 2 else ["random", "careful"]
    agents = [teeter.agents.load(name, env, seed) for name in names]
    while not over(env):
        env.step(agents[env.match.progress.mover].act(env.last()[0]))
    assert env.match.progress.ending.winners == (names.index("careful"),)


def test_rows_show_the_load_and_the_margin_that_a_spot_would_leave():
    env = game()
    through(env, 2)
    put(env, 0, UPRIGHT, 40)
    stick = seen(env)["stick"][0]
    assert stick["load_offset"] == pytest.approx([0.02, 0], abs=6e-4)
    assert (stick["margin"], stick["carries"]) == pytest.approx((0.004, 1), abs=6e-4)
    step(env, "on", 1)
    step(env, "stance", UPRIGHT)
    spots = seen(env)["spot"]
    (centred,) = spots[(spots["present"] > 0) & (spots["distance"] == 0)]
    assert centred["weakest"] == pytest.approx(0.024 - 0.08 / 3, abs=6e-4)
    assert centred["footing"] == pytest.approx(0.0075)


def test_a_spot_is_described_in_millimetres():
    env = game()
    step(env, "through", 2)
    spot = int(np.abs(rules.spots(env.match.state).offsets - (0.01, -0.004)).sum(axis=1).argmin())
    words = env.describe(env.layout.action("place", spot))
    assert words == "push it through storey 3, +10 mm along and -4 mm across"


@pytest.mark.parametrize(
    ("option", "value"),
    [("storeys", 2), ("storeys", 7), ("sticks", 1), ("sticks", 25), ("players", 1), ("twist", 45)],
)
def test_options_that_cannot_be_played_are_refused(option, value):
    with pytest.raises(InputError, match=f"option {option}={value} for domino_tower"):
        teeter.make("domino_tower", **{option: value})
