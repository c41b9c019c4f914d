"""In every game, players see their own choices, and an imagined game holds nothing hidden."""

import json
from collections import defaultdict
from itertools import islice

import numpy as np
import pytest
from playing import actions, over, small, snapshot

import teeter
from teeter.envs.geometry.footprints import EYE

each_game = pytest.mark.parametrize("game", teeter.GAMES)
RANGES = {"friction": (0.3, 0.6), "density": (400, 900)}


def looks(env, player):
    return [array.tobytes() for array in env.observe(player).values()]


def hidden(env):
    found = env.layout.read(env.state()).hidden
    return {name: float(found[name]) for name in RANGES}


def are_the_same_game(first, second):
    """But for chance to come, and for differences of pose that are too small to see."""
    poses = [each.table.structure.pose for each in (first, second)]
    return first.legal_actions() == second.legal_actions() and np.allclose(*poses, 0, EYE)


@each_game
@pytest.mark.parametrize("level", ["features", "poses"])
def test_two_choices_that_lead_to_different_games_never_look_the_same(game, level):
    """Choices that look alike are followed for some more actions, the same for each."""
    env, rng = small(game, observation=level), np.random.default_rng(0)
    env.reset(seed=1)
    for action in islice(actions(env, daring=0.1), 40 if level == "features" else 12):
        match, alike = env.match, defaultdict(list)
        for choice in rng.permutation(match.legal_actions())[:16]:
            (twin := match.clone()).apply_action(choice)
            if not twin.is_over:
                alike[twin.observe(match.mover)["observation"].tobytes()].append(twin)
        for first, *others in alike.values():
            for _ in range(3 * bool(others)):
                assert all(are_the_same_game(first, other) for other in others), env.describe(
                    action
                )
                if not first.is_over:
                    following = rng.choice(first.legal_actions())
                    for twin in (first, *others):
                        twin.apply_action(following)
        env.step(action)


@pytest.mark.parametrize("stances", [(9, 11), (0, 2), (5, 7)])
def test_agnej_shows_the_stance_that_was_chosen(stances):
    env, seen = teeter.make("agnej"), []
    for stance in stances:
        env.reset(seed=0)
        for action in islice(actions(env, daring=0), 6):
            env.step(action)
        env.step(env.layout.action("hold_one", stance))
        seen += env.layout.read(env.last()[0]["observation"])["stance"]["present"].nonzero()
    assert np.ravel(seen).tolist() == list(stances)


@each_game
@pytest.mark.parametrize("level", ["features", "pixels"])
def test_an_imagined_game_looks_the_same_and_has_no_hidden_material_or_seed(game, level):
    env = small(game, observation=level, **RANGES)
    env.reset(seed=7)
    for number, action in enumerate(islice(actions(env, daring=0), 14)):
        player, before = env.agent_selection, snapshot(env)
        twin = env.imagine(7 + number, observer=player)
        assert (snapshot(env), looks(twin, player)) == (before, looks(env, player))
        real, imagined, stored = hidden(env), hidden(twin), twin.position()
        assert imagined["friction"] != real["friction"]
        assert twin.match.table.world.friction == pytest.approx(imagined["friction"])
        assert "7" not in (stored["seed"], str(twin.match.seed))
        shows_a_mass = any(
            env.layout.read(env.last()[0]["observation"])[rows.name][field.name].any()
            for rows in env.layout.rows
            for field in rows.fields
            if field.name in ("mass", "load") and game != "jenga"  # Its load is a count of blocks.
        )
        assert (imagined["density"] == real["density"]) == shows_a_mass
        if not shows_a_mass:
            wooden = [b.mass for b in env.blocks() if b.mass not in [t.mass for t in twin.blocks()]]
            assert len(wooden) >= (len(env.blocks()) if game in ("jenga", "agnej") else 0)
            assert not any(repr(mass) in json.dumps(stored) for mass in wooden)
        env.step(action)


@each_game
def test_a_position_of_an_imagined_game_goes_on_with_its_materials(game):
    env, again = (small(game, observation="poses", max_turns=6, **RANGES) for _ in range(2))
    env.reset(seed=0)
    for action in islice(actions(env, daring=0), 5):
        env.step(action)
    twin = env.imagine(1, observer=env.agent_selection)
    again.reset(options={"position": twin.position()})
    for action in actions(twin, daring=0):
        for each in (twin, again):
            each.step(action)
        assert snapshot(twin) == snapshot(again)
    assert over(again)
