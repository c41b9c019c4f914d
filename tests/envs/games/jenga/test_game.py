"""Jenga on the real table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import actions, over, play

import teeter
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.footprints import EYE
from teeter.experiments.studies.jenga import FREELY, SOLO, gives_both_sides, longest


def blocks_seen(env):
    return env.layout.read(env.last()[0]["observation"])["block"]


def centres(env):
    return np.array([block.position for block in env.blocks()])


@pytest.mark.parametrize(("physics", "levels"), [("quick", 18), ("quick", 30), ("full", 18)])
def test_a_fresh_tower_stays_where_it_is(physics, levels):
    env = teeter.make("jenga", physics=physics, levels=levels)
    for seed in range(3):
        env.reset(seed=seed)
        before = centres(env)
        assert not env.match.table.wait().fallen
        assert np.abs(centres(env) - before).max() < 2e-4


def test_thickness_makes_some_blocks_loose():
    shares = []
    for thickness_sd in (0, 0.000175):
        env = teeter.make("jenga", thickness_sd=thickness_sd)
        env.reset(seed=0)
        shares.append((blocks_seen(env)["tap"][:45] < 0.11).mean())
    assert shares[0] == 0
    assert 0.2 < shares[1] < 0.55


def test_players_see_no_finer_than_an_eye():
    env = teeter.make("jenga")
    env.reset(seed=0)
    steps = blocks_seen(env)["position"] / EYE
    assert steps == pytest.approx(steps.round(), abs=1e-3)
    assert len({block.size[2] for block in env.blocks()}) == 54


def test_heights_do_not_tell_which_blocks_are_thin():
    env = teeter.make("jenga", max_taps=0)
    env.reset(seed=0)
    heights = blocks_seen(env)["height"].reshape(18, 3)
    assert not np.ptp(heights, axis=1).any()
    assert heights.ravel() == pytest.approx(centres(env)[:, 2], abs=0.004)


def test_a_tight_block_may_be_left_sticking_out_but_not_a_loose_one():
    env, allowed = teeter.make("jenga", levels=6), []
    for pick in (np.argmin, np.argmax):
        env.reset(seed=1)
        block = int(pick([env.match.table.resistance[block] for block in range(9)]))
        env.step(env.layout.action("ease_plus", block))
        allowed.append(env.match.is_legal(env.layout.action("leave")))
    assert allowed == [False, True]


@pytest.mark.parametrize("physics", ["quick", "full"])
def test_a_loose_block_comes_out_alone_and_a_loaded_one_drags_the_tower(physics):
    env = teeter.make("jenga", levels=6, physics=physics)
    moved = []
    for pick in (np.argmin, np.argmax):
        env.reset(seed=1)
        block = int(pick([env.match.table.resistance[block] for block in range(9)]))
        before = centres(env)
        env.step(env.layout.action("ease_plus", block))
        moved.append(np.delete(np.abs(centres(env) - before), block, axis=0).max())
    assert moved[0] < 2e-4
    assert moved[1] > 2e-3


def test_a_block_under_the_whole_tower_sticks():
    env = teeter.make("jenga")
    env.reset(seed=0)
    block = max(range(9), key=env.match.table.resistance.get)
    env.step(env.layout.action("ease_plus", block))
    pull = env.match.state.pulls[block]
    assert pull.stuck
    assert pull.distance < 0.015


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), slots=st.permutations([0, 1, 2]), error=st.floats(0, 0.003))
def test_a_slots_block_always_fits(seed, slots, error):
    env = teeter.make("jenga", levels=7, hand_error=error)
    env.reset(seed=seed)
    slots, placed = list(slots), []
    for action in actions(env, daring=0):
        if env.last()[4]["decision"] == "place":
            action = env.layout.action("place", 3 * slots.pop() + seed % 3)
            placed.append(env.match.state.tried[-1])
        env.step(action)
        if not slots:
            break
    assert not over(env)
    top = env.match.table.structure.only(placed)
    assert np.ptp(top.bottom) < 0.002
    for block in placed:
        assert gaps(top.only([block]), top.without([block]))[0].min() > -2e-5


def test_careful_play_outlasts_blind_play():
    lengths = []
    for max_taps in (None, 0):
        env = teeter.make("jenga", levels=10, max_taps=max_taps)
        turns = 0
        for seed in range(3):
            env.reset(seed=seed)
            play(env, seed, daring=0)
            turns += env.last()[4]["turn"]
        lengths.append(turns / 3)
    assert lengths[0] > max(10, 2 * lengths[1])


def test_the_text_view_shows_the_tower_and_the_last_move():
    env = teeter.make("jenga", levels=2, max_taps=0, render_mode="ansi")
    env.reset(seed=0)
    env.step(env.layout.action("ease_plus", 1))
    assert env.render().splitlines() == [
        "level|heading|left|middle|right",
        "2|+y|? at -25.5,0|? at 0,0|? at 25.5,0",
        "1|+x|? at 0,25.5|? at 19,0 (tried, held, out +19.0)|? at 0,-25.5",
        "turn 1   player_0 0  player_1 0",
        "player_0: ease the middle block of level 1 toward +x",
        "player_0 to move",
    ]


def test_a_level_gives_two_loose_blocks_only_if_its_middle_is_the_thickest():
    env, ways = teeter.make("jenga", levels=6, **SOLO), set()
    for seed in range(3):
        env.reset(seed=seed)
        for level in range(4):
            left, middle, right = env.match.table.structure.size[3 * level : 3 * level + 3, 2]
            is_free = gives_both_sides(env.match, level) == FREELY
            assert not is_free or middle > max(left, right)
            ways.add(is_free)
    assert ways == {True, False}


def test_hindsight_goes_on_with_tight_blocks_once_the_loose_ones_run_out():
    env = teeter.make("jenga", levels=6, **SOLO)
    env.reset(seed=0)
    end = longest(env.match, lines=2)
    assert not end.match.is_over
    assert 0 < end.tight_moves < end.match.progress.turn
    assert env.match.progress.turn == 0
