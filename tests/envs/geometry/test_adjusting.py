import copy
import math

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test
from playing import actions, over, small, snapshot, variants

import teeter
from teeter.envs.core.game import Game
from teeter.envs.games.domino_tower.offers import ACROSS
from teeter.envs.games.domino_tower.pieces import is_post
from teeter.envs.geometry.adjusting import offsets_near
from teeter.envs.geometry.block import Adjust
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.placements import grid
from teeter.envs.geometry.structure import Structure
from teeter.experiments.recording.replays import Recorder, first_difference, read_replay

# A game need not have continuous placing.
each_game = pytest.mark.parametrize(
    "game", [name for name in teeter.GAMES if Game(name).spec.decoder.adjusted]
)


def continuous(game, **options):
    return small(game, placing="continuous", **options)


def placings(env, seed=0, turns=10):
    """Stops before each placement of a careful game, and gives its spot."""
    env.reset(seed=seed)
    for action in actions(env, seed, daring=0):
        verb, row = env.layout.moves[action]
        if env.last()[4]["turn"] >= turns:
            return
        if verb == "place":
            yield row
        env.step(action)


def aimed(env, spot, *shares):
    return env.game.spec.decoder.aim(env.match.state, spot, Adjust(*shares)).blocks


def heading(block):
    return float(Structure.of({0: block}).heading[0])


def test_a_whole_share_reaches_the_next_line_of_an_uneven_grid_and_as_far_past_the_last():
    spots = grid([-3, 0, 1], [0, 2])
    assert offsets_near(spots, 2, Adjust(1, 1, 0)).tolist() == [[1, 2]]
    assert offsets_near(spots, 2, Adjust(-0.5, -1, 0)).tolist() == [[-1.5, -2]]
    assert offsets_near(grid([0, 1], [0]), 1, Adjust(1, 1, 0)).tolist() == [[2, 0]]


@each_game
def test_a_whole_share_reaches_a_neighbouring_spot(game):
    env, reached = continuous(game), 0
    for spot in placings(env):
        decoder, state = env.game.spec.decoder, env.match.state
        offered = [
            decoder.placement(state, n).blocks[0].position for n in decoder.open_spots(state)
        ]
        apart = np.abs(np.subtract(offered, aimed(env, spot, 1, 0, 0)[0].position)).max(axis=1)
        reached += apart.min() < 1e-9 and list(decoder.open_spots(state))[apart.argmin()] != spot
    assert reached >= 2


@each_game
def test_no_adjusted_piece_is_aimed_further_into_another_than_its_spot_is(game):
    rng, env, moved = np.random.default_rng(0), continuous(game), 0
    for spot in placings(env, turns=16):
        standing, plain = env.match.table.structure, aimed(env, spot, 0, 0, 0)
        for shares in rng.choice([-1, -0.4, 0.7, 1], (6, 3)):
            blocks = aimed(env, spot, *shares)
            moved += blocks[0].position != plain[0].position
            for block, usual in zip(blocks, plain, strict=True):
                now, was = (gaps(Structure.of({0: b}), standing)[0] for b in (block, usual))
                assert (now > np.minimum(was, 0) - 0.0016).all()
    assert moved > 10


def test_the_block_lands_where_it_was_adjusted_to_and_physics_rules_on_that():
    env = teeter.make("wreck_that_tower", placing="continuous", hand_error=0, deck={"place_1": 9})
    next(placings(env))
    middle, edge = (env.layout.action("place", row) for row in (6 * 13 + 6, 12 * 13 + 6))
    for choice, adjust, height in ((edge, 0, 2), (edge, 1, 1), (middle, 0.5, 2)):
        twin = copy.deepcopy(env)
        twin.step({"choice": choice, "adjust": [adjust, 0, adjust]})
        assert len(twin.blocks()) == height
    assert twin.blocks()[1].position[:2] == pytest.approx((0.05 * 0.15 / 2, 0), abs=1e-5)
    assert heading(twin.blocks()[1]) % (math.pi / 2) == pytest.approx(math.pi / 8, abs=1e-3)


def test_a_foundation_cannot_be_adjusted_over_the_fields_edge():
    env = continuous("agnej")
    env.reset(seed=0)
    for verb in ("hold_one", "region"):
        env.step(env.layout.action(verb))
    assert aimed(env, 0, -1, -1, 1) == aimed(env, 0, 0, 0, 0) != aimed(env, 0, 1, 1, 0)
    outward, inward = ({"choice": env.layout.action("place"), "adjust": [x, x, 0]} for x in (-1, 1))
    assert env.describe(outward).endswith(", with no room for the adjustment")
    assert env.describe(inward).endswith(", adjusted by +1.00, +1.00, +0.00")


def test_a_stick_cannot_be_turned_past_the_crossing_that_the_rules_ask_for():
    env, turned = continuous("domino_tower", sticks=12), []
    for spot in placings(env):
        state = env.match.state
        blocks, target = state.table.structure, state.turn.target
        if state.turn.stance == ACROSS and not is_post(blocks)[blocks.row(target)]:
            turn = heading(aimed(env, spot, 0, 0, 1)[0]) - heading(aimed(env, spot, 0, 0, 0)[0])
            turned.append(math.degrees(turn) % 180)
    assert 0 < max(turned) < 30


@each_game
def test_without_an_adjustment_it_is_the_usual_game(game):
    env, plain = continuous(game, max_turns=6), small(game, max_turns=6)
    for each in (env, plain):
        each.reset(seed=0)
    for action in actions(plain, daring=0):
        plain.step(action)
        env.step({"choice": action, "adjust": np.zeros(3, np.float32)})
        assert snapshot(env) == snapshot(plain)


@each_game
@pytest.mark.filterwarnings("ignore:Observation", "ignore:Action space", "ignore:reset ignores")
def test_pettingzoo_accepts_it(game):
    api_test(continuous(game), num_cycles=20)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"choice": 0, "adjust": [0, math.nan, 0]}, r"from -1 to 1, not \[0.0, nan, 0.0\]"),
        ({"choice": 0, "adjust": [0, 0, 1.01]}, "from -1 to 1"),
        ({"choice": 0, "adjust": [0, 0]}, "three numbers"),
        ({"choice": 0, "adjust": "abc"}, "three numbers"),
        ({"choice": 0}, r"the keys \['choice'\]"),
        ({"choice": 0.5, "adjust": [0, 0, 0]}, "not an integer"),
    ],
)
def test_a_bad_adjustment_raises_and_changes_nothing_even_where_illegal_moves_forfeit(
    action, cause
):
    env = continuous("agnej", illegal="forfeit")
    env.reset(seed=0)
    before = snapshot(env)
    with pytest.raises(ValueError, match=cause):
        env.step(action)
    assert snapshot(env) == before


def test_an_adjustment_needs_the_option():
    env = small("agnej")
    env.reset(seed=0)
    with pytest.raises(ValueError, match='needs placing="continuous"'):
        env.step({"choice": 0, "adjust": [0, 0, 0]})


@each_game
def test_a_batch_and_a_replay_keep_the_adjustments(game, tmp_path):
    env, rng = continuous(game, max_turns=3), np.random.default_rng(0)
    with teeter.batch(game, 2, **env.game.stored_options()) as games:
        step = games.reset(seed=0)
        env.reset(seed=int(step.seed[1]))
        recorder = Recorder(env.match, ["a", "b"])
        with pytest.raises(ValueError, match=r"not \[0, 2, 0\] in game 1"):
            games.step({"choice": step.action_mask.argmax(1), "adjust": [[0, 0, 0], [0, 2, 0]]})
        for action in actions(env, daring=0):
            assert (step.observation[1] == env.last()[0]["observation"]).all()
            adjust = rng.uniform(-1, 1, (2, 3))
            step = games.step({"choice": [step.action_mask[0].argmax(), action], "adjust": adjust})
            recorder.step({"choice": action, "adjust": adjust[1]})
            env.follow(env.match)
    assert over(env)
    (tmp_path / "a.json").write_text(recorder.replay().model_dump_json())
    replay = read_replay(tmp_path / "a.json")
    assert first_difference(replay) is None
    steps = [each.model_copy(update={"adjust": None}) for each in replay.steps]
    assert "lies differently" in first_difference(replay.model_copy(update={"steps": steps}))


def test_a_vector_of_seats_plays_as_gymnasiums_own_does():
    options, seen = {**variants("agnej")[0], "placing": "continuous"}, []
    for mode in ("vector_entry_point", "sync"):
        seats, rng = (
            gymnasium.make_vec("teeter/agnej-v1", 2, mode, **options),
            np.random.default_rng(0),
        )
        observation, _ = seats.reset(seed=0)
        for _ in range(12):
            choice = observation["action_mask"] * rng.random(observation["action_mask"].shape)
            action = {"choice": choice.argmax(1), "adjust": rng.uniform(-1, 1, (2, 3))}
            observation, *_ = seats.step(action)
            seen.append(observation["observation"].tobytes())
        if mode != "sync":
            with pytest.raises(ValueError, match=r"choice has the shape \(\), and not \(2,\)"):
                seats.step(action | {"choice": 0})
    assert seen[:12] == seen[12:]
