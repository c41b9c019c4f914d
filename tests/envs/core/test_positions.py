import copy
import json
from itertools import islice

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import actions, over, play, small, snapshot, variants

import teeter
from teeter.envs.files import checksum
from teeter.envs.physics.full import FULL

each_game = pytest.mark.parametrize("game", teeter.GAMES)


def under_way(game, steps=6, **options):
    env = small(game, **options)
    env.reset(seed=1)
    for action in islice(actions(env, daring=0), steps):
        env.step(action)
    return env


def as_other_tools_save_it(position):
    """With sorted keys, and with whole floats written as integers."""
    text = json.dumps(position, sort_keys=True, indent=1)
    whole = lambda number: int(x) if (x := float(number)).is_integer() else x  # noqa: E731
    return json.loads(text, parse_float=whole)


def resealed(position):
    return position | {"checksum": checksum(json.dumps(position))}


@each_game
def test_a_saved_game_goes_on_exactly_from_every_kind_of_decision(game):
    met, kinds = set(), set(teeter.make(game).layout.decisions)
    varied = {"friction": (0.3, 0.6), "density": (400, 900), "reward": "score", "max_turns": 14}
    sets = [*variants(game), variants(game)[0] | varied]
    for seed in range(40):
        env = teeter.make(game, **{"max_turns": 14} | sets[seed % len(sets)])
        twin = copy.deepcopy(env)
        env.reset(seed=seed)
        history, tried = play(copy.deepcopy(env), seed, daring=0.25), set()
        for number, (action, _) in enumerate(history):
            if (decision := env.last()[4]["decision"]) not in tried or number % 16 == 15:
                tried.add(decision)
                twin.reset(options={"position": as_other_tools_save_it(env.position())})
                assert snapshot(twin) == snapshot(env)
                assert twin.position() == env.position()
                for later_action, later in history[number : number + 5]:
                    twin.step(later_action)
                    assert snapshot(twin) == later
            env.step(action)
        met |= tried
        if met == kinds and seed >= len(sets) - 1:
            break
    assert met == kinds


@each_game
def test_redraw_keeps_the_position_and_takes_its_future_from_the_seed(game):
    env = under_way(game, 2)
    position, blocks, futures = env.position(), env.blocks(), []
    for seed, redraw in ((1, False), (2, False), (1, True), (1, True), (2, True)):
        env.reset(seed, {"position": position, "redraw": redraw})
        assert env.blocks() == blocks
        futures.append(play(env, daring=0))
    assert futures[0] == futures[1] != futures[2] == futures[3] != futures[4]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_position_may_be_text_or_a_file(encoding, tmp_path):
    env, twin, file = under_way("jenga"), small("jenga"), tmp_path / "a.json"
    text = json.dumps(env.position(), indent=2)
    file.write_text(text, encoding, newline="\r\n")
    for position in (file, str(file), text):
        twin.reset(options={"position": position})
        assert snapshot(twin) == snapshot(env)


def test_a_position_can_be_played_in_another_mode_and_at_another_level():
    env, twin = under_way("agnej"), small("agnej", physics="full", observation="poses")
    twin.reset(options={"position": env.position()})
    assert twin.blocks() == env.blocks()
    assert twin.match.table.world.mode == FULL
    assert twin.observation_space("player_0").contains(twin.last()[0])


def test_under_another_reward_only_what_is_scored_after_the_position_is_paid():
    env, twin = under_way("jenga"), small("jenga", reward="score", friction=0.4, max_turns=4)
    twin.reset(options={"position": env.position()})
    before, paid = sum(env.last()[4]["scores"].values()), 0
    for action in actions(twin, daring=0):
        twin.step(action)
        paid += sum(twin.rewards.values())
    assert (before, paid) == (2, 2)
    with pytest.raises(ValueError, match="after 2 turns, so max_turns must be higher"):
        small("jenga", max_turns=2).reset(options={"position": env.position()})


def _inside_each_other(position):
    first, second = position["table"]["structure"][:2]
    second["position"] = first["position"]
    return position


def _renumbered(position):
    position["table"]["structure"][-1]["id"] = 400
    return resealed(position)


def _another_mover(position):
    position["state"]["progress"]["mover"] = 5
    return resealed(position)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: under_way("agnej").position(), "is of 'agnej', not of jenga"),
        (lambda _: under_way("jenga", levels=7).position(), "needs the option levels=7"),
        (lambda _: under_way("jenga", friction=0.5).position(), "needs the option friction=0.5"),
        (lambda p: p | {"seed": "2"}, "does not match its checksum"),
        (lambda p: p | {"format_version": 3}, "upgrade Teeter"),
        (lambda p: p | {"table": None}, "damaged position: table"),
        (lambda p: p | {"state": "x" * 3_000_000}, "at most 2 MB"),
        (lambda p: p | {"state": np.zeros(2)}, "not JSON data"),
        (lambda p: json.dumps(p)[:-9], "cut short"),
        (lambda _: {"a": 1}, "some other JSON"),
        (lambda _: 7, "what env.position"),
        (lambda _: "nowhere.json", "no such position"),
        (_inside_each_other, "blocks 0 and 1 are inside each other"),
        (_renumbered, "a block that the game does not have"),
        (_another_mover, "a seat or a block"),
    ],
)
def test_a_bad_position_gets_one_line_and_changes_nothing(spoil, cause):
    env = under_way("jenga")
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=cause) as refusal:
        env.reset(3, {"position": spoil(env.position())})
    assert "\n" not in str(refusal.value)
    assert snapshot(env) == snapshot(twin)
    for each in (env, twin):
        each.reset()
    assert snapshot(env) == snapshot(twin)


@each_game
def test_a_mutated_position_is_the_same_game_or_is_refused(game):
    env, twin = under_way(game), small(game)
    text = json.dumps(env.position())

    @settings(max_examples=120)
    @given(st.randoms(use_true_random=True), st.text('0123456789-.,:[]{}" nex\0', max_size=3))
    def check(rng, put):
        at = rng.randrange(1, len(text))
        try:
            twin.reset(options={"position": text[:at] + put + text[at + rng.randrange(4) :]})
        except ValueError as error:
            refusal = str(error)
        else:
            assert snapshot(twin) == snapshot(env)
            return
        assert "position" in refusal
        assert "\n" not in refusal

    check()


def test_a_finished_game_has_no_position():
    env = under_way("jenga")
    play(env, daring=1)
    assert over(env)
    with pytest.raises(RuntimeError, match="over"):
        env.position()


@each_game
def test_one_seat_takes_the_movers_place_in_a_position(game):
    env, options = under_way(game, 5), variants(game)[0]
    seat = teeter.single_seat(game, "random", **options)
    observation, info = seat.reset(seed=0, options={"position": env.position()})
    assert info["player"] == env.agent_selection
    assert np.array_equal(observation["observation"], env.last()[0]["observation"])
    assert seat.position()["table"] == env.position()["table"]
    seats = gymnasium.make_vec(str(env.game.id), 2, opponent="random", **options)
    seen, _ = seats.reset(options={"position": env.position()})
    assert (seen["observation"] == observation["observation"]).all()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_starts_from_positions_and_gives_them(workers):
    env = under_way("jenga")
    with teeter.batch("jenga", 3, workers, **variants("jenga")[0]) as games:
        fresh = games.reset(0)
        step = games.reset(0, {"position": [None, None, env.position()]})
        assert (step.observation[:2] == fresh.observation[:2]).all()
        assert (step.observation[2] == env.last()[0]["observation"]).all()
        with pytest.raises(ValueError, match="3 games, but 1 positions"):
            games.reset(0, {"position": [None]})
        assert games.position(2) == env.position()
        assert (games.state()[2] == env.state()).all()
        assert (games.reset(options={"position": env.position()}).seed == 1).all()
