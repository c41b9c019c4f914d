import dataclasses

import numpy as np
import pytest
from playing import actions, small

import teeter
from teeter.envs.render.palette import BACKDROP

SIZE = (84, 84)


def dealt(game, **options):
    env = teeter.make(game, **options)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("game", teeter.GAMES)
def test_the_observed_picture_follows_the_blocks_and_is_the_same_in_a_copy(game):
    env, pictures = small(game, max_turns=4), set()
    env.reset(seed=0)
    for action in actions(env, daring=0):
        env.step(action)
        picture, table = env.match.pixels(SIZE), env.match.table
        pictures.add(picture.tobytes())
        table.structure = dataclasses.replace(table.structure)  # Which has kept no picture.
        assert (env.match.pixels(SIZE) == picture).all()
    assert len(pictures) > 2


@pytest.mark.parametrize("size", [(8, 8), (9, 512), (512, 8), (100, 33)])
def test_the_tower_fills_an_observed_picture_of_any_size(size):
    picture = dealt("jenga", levels=4).match.pixels(size)
    assert (picture.shape, picture.dtype) == ((size[1], size[0], 3), np.uint8)
    wooden = picture[..., 0] > picture[..., 2]
    assert wooden.any(axis=0).mean() > 0.6
    assert 0.4 < wooden.any(axis=1).mean() < 0.8
    assert (picture[0] == np.rint(np.multiply(BACKDROP, 255))).all()  # Room to grow.


def test_the_observed_camera_stays_where_it_is_as_the_tower_changes():
    match = dealt("jenga", levels=6).match
    whole = match.pixels(SIZE)
    match.table.structure = match.table.structure.without(range(15, 18))
    changed = (match.pixels(SIZE) != whole)[:, : SIZE[0] // 2].any(axis=(1, 2))
    assert changed.any()
    assert not changed[-SIZE[1] // 4 :].any()


def test_an_observed_picture_does_not_show_which_blocks_are_thin():
    match = dealt("jenga", levels=4, thickness_sd=0.0005).match
    picture, structure = match.pixels((512, 512)), match.table.structure
    match.table.structure = dataclasses.replace(structure, size=structure.size[::-1].copy())
    assert (match.pixels((512, 512)) == picture).all()


def test_writing_on_an_observed_picture_does_not_change_the_next():
    match = dealt("jenga", levels=2).match
    match.pixels(SIZE)[:] = 0
    assert match.pixels(SIZE).any()


def test_the_camera_keeps_wrecks_base_in_view_however_far_it_slides():
    env = dealt("wreck_that_tower", friction=0.05, deck={"place_1": 1, "wrecking_ball": 50})
    before = env.match.pixels(SIZE)
    env.step(env.layout.action("swing"))
    assert abs(env.blocks()[0].position[0]) > 0.15
    assert (env.match.pixels(SIZE) != before).any(axis=2).mean() < 0.02
