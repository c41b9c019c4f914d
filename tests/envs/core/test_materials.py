import math
from itertools import islice

import numpy as np
import pytest
from playing import actions, play, small, variants

import teeter

each_game = pytest.mark.parametrize("game", teeter.GAMES)


def drawn(env):
    hidden = env.layout.read(env.state()).hidden
    return float(hidden["friction"]), float(hidden["density"])


def density_of(block):
    return block.mass / math.prod(block.size) / (math.pi / 4 if block.shape == "cylinder" else 1)


@each_game
def test_each_deal_draws_from_the_ranges_and_plays_with_what_it_drew(game):
    env, found = small(game, friction=(0.3, 0.8), density=(300, 1100)), []
    for seed in (0, 1, 2, 0):
        env.reset(seed=seed)
        found.append(drawn(env))
        assert env.state_space.contains(env.state())
        fixed = small(game, friction=env.match.options.friction, density=env.match.options.density)
        fixed.reset(seed=seed)
        assert env.match.table.world.friction == pytest.approx(found[-1][0])
        for action in islice(actions(env, daring=0), 12):
            env.step(action)
            fixed.step(action)
        assert fixed.blocks() == env.blocks()
    assert found[0] == found[3]
    assert len(set(found)) == 3
    assert all(0.3 <= friction <= 0.8 and 300 <= density <= 1100 for friction, density in found)


@pytest.mark.parametrize(
    ("game", "others"),
    [("jenga", []), ("agnej", []), ("domino_tower", [1200]), ("wreck_that_tower", [1000])],
)
def test_density_is_that_of_the_wooden_pieces(game, others):
    env, seen = small(game, density=250), set()
    env.reset(seed=0)
    for action in islice(actions(env, daring=0), 12):
        env.step(action)
        seen |= {round(density_of(block)) for block in env.blocks()}
    assert sorted(seen) == [250, *others]


@each_game
def test_naming_the_usual_friction_gives_the_usual_game(game):
    games = []
    for env in (small(game, max_turns=6), small(game, max_turns=6, friction=0.4)):
        env.reset(seed=3)
        games.append([(action, after[3]) for action, after in play(env, 3)])
    assert games[0] == games[1]


def test_the_force_that_slides_a_block_grows_with_friction_and_with_density():
    def forces(**materials):
        env = teeter.make("jenga", levels=5, thickness_sd=0, **materials)
        env.reset(seed=0)
        return env.layout.read(env.state()).hidden["resistance"].sum()

    usual = forces(friction=0.4, density=600)
    assert forces(friction=0.8, density=600) == pytest.approx(2 * usual, rel=0.02)
    assert forces(friction=0.4, density=1800) == pytest.approx(3 * usual, rel=0.02)


def test_the_ball_sends_the_base_further_on_a_slippery_table():
    def slid(friction):
        env = teeter.make(
            "wreck_that_tower", friction=friction, deck={"place_1": 1, "wrecking_ball": 50}
        )
        env.reset(seed=0)
        env.step(env.layout.action("swing"))
        return math.hypot(*env.blocks()[0].position[:2])

    assert slid(0.2) == pytest.approx(2 * slid(0.4), rel=0.25)


@pytest.mark.parametrize("typed", [[0.2, 0.6], "0.2,0.6", "(0.2, 0.6)", np.array([0.2, 0.6])])
def test_a_range_is_read_as_people_type_it(typed):
    assert teeter.make("agnej", friction=typed).options.friction == (0.2, 0.6)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"friction": (0.6, 0.2)}, r"backwards; give it as \(0.2, 0.6\)"),
        ({"friction": 0}, "from 0.05 to 2"),
        ({"friction": math.nan}, "from 0.05 to 2"),
        ({"density": (500, math.inf)}, "from 100 to 10000"),
        ({"density": (1, 2, 3)}, "one number, or two"),
        ({"density": "heavy"}, "one number, or two"),
        ({"friction": (True, 1)}, "one number, or two"),
    ],
)
def test_bad_materials_are_refused(option, cause):
    with pytest.raises(ValueError, match=cause):
        teeter.make("jenga", **option)


@each_game
def test_a_batch_deals_the_materials_that_an_environment_does(game):
    options = {**variants(game)[0], "friction": (0.3, 0.8), "density": (300, 1100)}
    env = teeter.make(game, **options)
    with teeter.batch(game, 2, **options) as games:
        env.reset(seed=int(games.reset(seed=0).seed[1]))
        assert games.position(1) == env.position()
