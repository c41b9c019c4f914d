import numpy as np
import pytest
from playing import actions, small, variants

import teeter

each_game = pytest.mark.parametrize("game", teeter.GAMES)
OF_STATICS = ("load", "margin", "balance", "tips", "lean", "weakest", "strain", "footing")


def names(layout):
    return {f.name for fields in (layout.header, *(r.fields for r in layout.rows)) for f in fields}


@each_game
def test_poses_are_the_features_without_what_statics_gives(game):
    levels = ("features", "poses", "pixels")
    full, poses, pixels = envs = [small(game, observation=x, max_turns=5) for x in levels]
    assert names(poses.layout) < names(full.layout)
    assert not [name for name in names(poses.layout) if name.startswith(OF_STATICS)]
    for env in envs:
        env.reset(seed=0)
    pictures = set()
    for action in actions(full, daring=0):
        seen = [env.last()[0] for env in envs]
        whole, part = (
            env.layout.read(s["observation"]) for env, s in zip(envs[:2], seen, strict=False)
        )
        assert all((part.header[n] == whole.header[n]).all() for n in part.header.dtype.names)
        for kind in (rows.name for rows in poses.layout.rows):
            assert all((part[kind][n] == whole[kind][n]).all() for n in part[kind].dtype.names)
        assert seen[2].keys() - seen[1].keys() == {"pixels"}
        assert (seen[2]["observation"] == seen[1]["observation"]).all()
        assert pixels.observation_space("player_0").contains(seen[2])
        pictures.add(seen[2]["pixels"].tobytes())
        for env in envs:
            env.step(action)
    assert len(pictures) > 2
    assert poses.state_space.contains(poses.state())


@pytest.mark.parametrize(
    ("size", "shape"), [(None, (84, 84)), (33, (33, 33)), ((40, 24), (24, 40)), ("9x8", (8, 9))]
)
def test_a_picture_has_any_small_size(size, shape):
    env = small("jenga", observation="pixels", picture_size=size)
    env.reset(seed=0)
    assert env.last()[0]["pixels"].shape == env.layout.picture == (*shape, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"picture_size": 64}, 'needs observation="pixels"'),
        ({"observation": "pixels", "picture_size": 4}, "from 8 to 512"),
        ({"observation": "pixels", "picture_size": 8.5}, "whole number"),
        ({"observation": "depth"}, "'features', 'poses' or 'pixels'"),
    ],
)
def test_a_bad_level_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        teeter.make("jenga", **options)


@each_game
def test_a_batch_and_one_seat_have_the_pictures_too(game):
    options = {**variants(game)[0], "observation": "pixels", "picture_size": 16, "max_turns": 1}
    env = teeter.make(game, **options)
    with teeter.batch(game, 2, **options) as games:
        step = games.reset(seed=0)
        env.reset(seed=int(step.seed[0]))
        while 0 not in step.finished:
            assert (step.pixels[0] == env.last()[0]["pixels"]).all()
            chosen = step.action_mask.argmax(axis=1)
            env.step(chosen[0])
            step = games.step(chosen)
        assert (step.finished[0].pixels == env.last()[0]["pixels"]).all()
    seat = teeter.single_seat(game, "careful", 1, **options | {"max_turns": 9})
    assert seat.observation_space.contains(seat.reset(seed=0)[0])


@each_game
def test_read_takes_a_batch_and_a_state(game):
    env, states = small(game, friction=(0.3, 0.6)), []
    for seed in range(4):
        env.reset(seed=seed)
        states.append(env.state())
    layout, kind = env.layout, env.layout.rows[0].name
    batch = layout.read(np.reshape(states, (2, 2, -1)))
    alone = layout.read(env.observe("player_0")["observation"])
    assert batch.header[1, 1] == alone.header
    assert (batch[kind][1, 1] == alone[kind]).all()
    assert batch.hidden["friction"][1, 1] == pytest.approx(env.match.options.friction)
    assert layout.read(np.asfortranarray(states)[:, : layout.size]).hidden == {}
    for bad in (np.zeros(7), env.last()[0]):
        with pytest.raises(ValueError, match="observation"):
            layout.read(bad)


def test_a_states_hidden_arrays_are_in_si_units():
    jenga, dominoes = small("jenga"), small("domino_tower")
    for env in (jenga, dominoes):
        env.reset(seed=0)
    thicker = jenga.layout.read(jenga.state()).hidden["thickness"]
    assert thicker + 0.015 == pytest.approx([block.size[2] for block in jenga.blocks()])
    pose = dominoes.layout.read(dominoes.state()).hidden["pose"][-1]
    assert pose == pytest.approx(dominoes.blocks()[-1].position + dominoes.blocks()[-1].quaternion)
