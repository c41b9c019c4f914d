"""The quick part of `teeter validate`, and that its checks can fail."""

import json
import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import small

import teeter
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.jenga.tower import Tower
from teeter.envs.geometry.rotations import about, yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.full import FULL
from teeter.experiments.cli.app import main
from teeter.experiments.measurement.validation import (
    agreement,
    handed_over,
    real_blocks,
    statics,
    theory,
    zwick,
)
from teeter.experiments.measurement.validation.positions import Sample
from teeter.experiments.studies.soak import soak


def failures(checks):
    assert checks
    return [check for check in checks if not check.passed]


@pytest.mark.parametrize("physics", ["quick", "full"])
@pytest.mark.parametrize(
    "check",
    [
        theory.overhang,
        theory.slopes,
        theory.pulls,
        theory.pendulum,
        theory.level_patterns,
        zwick.winners,
    ],
)
def test_theory(check, physics):
    assert failures(check(physics)) == []


def test_fresh_towers_are_still_and_loose_like_real_ones():
    checks = real_blocks.fresh_towers("quick", 12, seed=0)
    wanted = [c for c in checks if "fresh tower" in c.name or c.name.endswith("loose blocks")]
    assert len(wanted) == 2
    assert failures(wanted) == []


def test_other_standing_levels_would_give_other_winners():
    standing = theory.standing_patterns("quick")
    assert zwick.mover_wins(Tower.full(4), standing, {})
    assert not zwick.mover_wins(Tower.full(4), ["###", "##.", ".##"], {})


@pytest.mark.parametrize("game", teeter.GAMES)
def test_quick_gives_fulls_verdicts_on_moves_that_fall_and_on_moves_that_stand(game):
    """Moves are taken as they come, until `full` has given each verdict often enough."""
    fell, stood = [], []
    for before, action, ours in islice(agreement.moves(small(game).game, seed=0), 400):
        (fell if agreement.goes_wrong(agreement.in_full(before), action) else stood).append(ours)
        if min(len(fell), len(stood)) == 10:
            break
    assert min(len(fell), len(stood)) == 10
    assert fell.count(True) >= 0.9 * len(fell)
    assert stood.count(False) >= 0.9 * len(stood)


def test_a_sample_of_verdicts_has_its_size():
    assert len(agreement.verdicts(Sample("wreck_that_tower", 4, seed=0))) == 4


def test_positions_called_at_rest_outlast_the_literal_wait():
    assert handed_over.from_any_turn(Sample("wreck_that_tower", 2, seed=0)) == [False] * 2
    assert handed_over.from_trained_play(Sample("wreck_that_tower", 1, seed=0)) == [False]


def test_quick_hands_over_no_falling_column():
    assert not any(handed_over.from_tall_columns(Sample("agnej", 6, seed=0)))


def test_the_literal_wait_finds_a_slow_tip():
    env = teeter.make("wreck_that_tower")
    env.reset(seed=0)
    env.match.table.set_down({1: teeter.Block((0.02, 0.02, 0.06), (0, 0, 0.06))})
    table = env.match.table
    table.structure = table.structure.plus(table.structure.only([1]).shifted([0.055, 0, 0]))
    assert handed_over.falls_in_the_wait(env.match)
    assert failures(handed_over.checks("positions", env.game, [True] + [False] * 499))


def balances(blocks, friction=0.4):
    return statics.balances(Structure.of(dict(enumerate(blocks))), friction)


def test_the_linear_programme_knows_jengas_levels_and_the_friction_of_two_planks():
    balanced = [p for p in theory.PATTERNS if balances(theory.tower("###", p, "###"))]
    assert balanced == ["###", "##.", "#.#", ".##", ".#."]
    lean = math.radians(30)
    x = 0.05 * math.sin(lean) + 0.003 * math.cos(lean)
    z = 0.05 * math.cos(lean) + 0.003 * math.sin(lean)
    wall = teeter.Block((0.2, 0.2, 0.2), (-0.1, 0, 0.1))
    plank = teeter.Block((0.006, 0.03, 0.1), (x, 0, z), about((0, -lean, 0)))
    # Statics gives 0.228 for a plank against a wall, with the same friction at both ends.
    assert [balances([wall, plank], friction) for friction in (0.21, 0.24)] == [False, True]
    assert not balances([plank.at((0, 0, 1))])


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_what_no_forces_balance_never_stands_and_what_they_do_with_room_to_spare_does(seed):
    rng = np.random.default_rng(seed)
    shifts, turns = rng.normal(0, 0.008, (4, 2)).cumsum(axis=0), rng.uniform(0, math.pi, 4)

    def pile(scale):
        return [
            teeter.Block((0.075, 0.025, 0.015), (*shift * scale, 0.0075 + 0.015 * n), yaw(turn))
            for n, (shift, turn) in enumerate(zip(shifts, turns, strict=True))
        ]

    limit = theory._limit(lambda scale: balances(pile(scale)), 0.1, 8)
    for physics in ("quick", "full"):
        assert teeter.stands(pile(0.95 * limit), physics)
        assert not teeter.stands(pile(limit + 0.005), physics)


def test_positions_are_in_balance_and_a_mode_that_lets_anything_stand_is_found_out(monkeypatch):
    game, task = Game("wreck_that_tower"), Sample("wreck_that_tower", 5, seed=0)
    assert not failures(statics.checks(game, statics.verdicts(task)))
    monkeypatch.setattr(type(FULL), "wait_for_rest", lambda mode, scene, doubted: scene.as_it_is())
    [failed] = failures(statics.checks(game, statics.verdicts(task)))
    assert "a mode lets stand" in failed.name


def test_each_kind_of_disagreement_is_judged_within_its_class():
    pairs = [(True, True)] * 49 + [(False, False)] * 150
    assert not failures(agreement.verdict_checks(Game("jenga"), pairs))
    [failed] = failures(agreement.verdict_checks(Game("jenga"), [*pairs, (False, True)]))
    assert (failed.name, failed.ours) == ("jenga: of full's falls, quick misses", "2.0% (1)")


def test_lengths_and_loose_blocks_are_held_to_fulls():
    def failed(ours):
        checks = agreement.length_checks(Game("jenga"), [(ours, agreement.Played(40, 30, 100))] * 2)
        return [not check.passed for check in checks]

    assert failed(agreement.Played(43, 32, 100)) == [False, False]
    assert failed(agreement.Played(45, 30, 100)) == [True, False]
    assert failed(agreement.Played(40, 34, 100)) == [False, True]


def test_games_that_share_their_actions_still_show_a_physics_that_ends_them_early():
    def lengths(slope):
        ours, theirs = (Match(Game("agnej", {"blocks": 10}), 0) for _ in range(2))
        ours.table.world = replace(ours.table.world, slope=slope)
        return [each.turns for each in agreement._play_together(ours, theirs, leader=1)]

    level, tilted = lengths(0.0), lengths(0.5)
    assert tilted[0] < tilted[1] == level[0] == level[1]


def test_the_command_exits_with_1_when_a_check_fails(monkeypatch, capsys):
    line = ["validate", "jenga", "--part", "zwick", "--workers", "1"]
    assert main(line) == 0
    assert "2 of 2 checks" in capsys.readouterr().out
    monkeypatch.setattr(zwick, "standing_patterns", lambda physics: ["###", "##.", ".##"])
    assert main([*line, "--json"]) == 1
    assert not json.loads(capsys.readouterr().out)["passed"]
    assert main(["validate", "--part", "theroy"]) == 2


@pytest.mark.parametrize("task", range(4))
def test_a_short_soak_finds_no_fault(task):
    found = soak(task, turns=60)
    assert found.turns[teeter.GAMES[task]] > 0
    assert found.faults == []
