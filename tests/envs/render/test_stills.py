import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import small

import teeter
from teeter.envs.core import presenting
from teeter.envs.render.caption import Caption
from teeter.envs.render.stills import Still
from teeter.envs.render.text import as_text
from teeter.envs.render.views import Actor

SIZE = (120, 90)


@pytest.fixture(scope="module")
def tower():
    env = teeter.make("jenga", levels=9)
    env.reset(seed=0)
    return env


def extent(picture):
    """The first and last row and column that show wood."""
    rows, columns = np.nonzero(picture[..., 0] > picture[..., 2].astype(int) + 10)
    return rows.min(), rows.max(), columns.min(), columns.max()


@settings(max_examples=25)
@given(st.floats(-360, 360), st.floats(0, 90), st.integers(40, 120), st.integers(40, 120))
def test_the_whole_tower_fills_the_picture_from_any_side(tower, around, above, width, height):
    picture = tower.picture((width, height), (around, above))
    top, bottom, left, right = extent(picture)
    assert (picture.shape, picture.dtype) == ((height, width, 3), np.uint8)
    assert min(top, left, height - 1 - bottom, width - 1 - right) > 0
    assert max((bottom + 1 - top) / height, (right + 1 - left) / width) > 0.84


def test_the_front_camera_has_x_to_the_right_and_the_top_one_y_upward(tower):
    def ball(position, colour):
        pose = (*position, 1, 0, 0, 0)
        return Actor(id=0, shape="sphere", size=(0.1,) * 3, poses=[pose], colour=colour)

    def red_from_blue(camera, position):
        balls = [ball(position, (1, 0, 0)), ball((0, 0, 0.05), (0, 0, 1))]
        view = presenting.view(tower.match).model_copy(update={"actors": balls})
        picture = Still(SIZE, camera, False, "black").draw([(view, "")])
        red, blue = (np.argwhere(picture[..., channel]).mean(axis=0) for channel in (0, 2))
        return ((red - blue) / np.abs(red - blue).max()).round().tolist()

    assert red_from_blue("Front", (0.2, 0, 0.05)) == red_from_blue("side", (0, 0.2, 0.05)) == [0, 1]
    assert red_from_blue("top", (0, 0.2, 0.05)) == [-1, 0]


@pytest.mark.parametrize("background", ["#204060", (32, 64, 96), np.array([32, 64, 96])])
def test_the_background_is_the_colour_that_was_asked_for(tower, background):
    assert tower.picture(SIZE, background=background)[0, 0].tolist() == [32, 64, 96]


def test_a_transparent_picture_laid_on_white_is_the_white_picture(tower):
    clear = tower.picture(SIZE, captions=True, background="transparent") / 255
    laid = clear[..., :3] * clear[..., 3:] + 1 - clear[..., 3:]
    assert (clear[0, -1, 3], clear[:80, :, 3].max()) == (0, 1)
    assert np.abs(255 * laid - tower.picture(SIZE, captions=True, background="white")).max() <= 3


@pytest.mark.parametrize("background", ["white", "black"])
def test_captions_stand_out_from_the_background(tower, background):
    plain, written = (tower.picture((480, 360), "top", on, background) for on in (False, True))
    assert np.abs(written[:30, :70].astype(int) - plain[:30, :70]).max() > 200


def on_the_field(*positions):
    """A view of Agnej with blocks at these points."""
    env = teeter.make("agnej", players=8)
    env.reset(seed=0)
    blocks = [
        Actor(id=9, shape="box", size=(0.075, 0.025, 0.015), poses=[(*at, 1, 0, 0, 0)])
        for at in positions
    ]
    return presenting.view(env.match).model_copy(update={"actors": blocks})


def test_agnejs_blocks_fill_the_picture_and_not_its_field():
    view = on_the_field((0.1, 0, 0.0075), (0.1, 0, 0.0225))
    _, _, left, right = extent(Still(SIZE, "corner", False, "black").draw([(view, "")]))
    assert right - left > 0.8 * SIZE[0]


@pytest.mark.parametrize("size", [(300, 330), (480, 200), (200, 480)])
def test_a_caption_covers_no_block(size):
    view = on_the_field(*((x, 0, 0.0075 + 0.015 * n) for x in (-0.1, 0.1) for n in range(12)))
    view = view.model_copy(update={"scenery": []})
    right, bottom = Caption.of(view, "", ()).corner(size)
    picture = Still(size, "front", True, "black").draw([(view, "")])
    beside_the_chips = picture[:bottom, min(size) // 15 : right].astype(int)
    assert not (beside_the_chips[..., 0] > beside_the_chips[..., 2] + 10).any()
    assert extent(picture[:, min(size) // 15 :])[1] > bottom


def test_a_block_beside_the_field_lies_on_a_table():
    view = on_the_field((0.25, 0, 0.0075))
    from_above = Still(SIZE, "top", False, "transparent").draw([(view, "")])
    assert (from_above[30:60, :, 3] == 255).all()


def test_a_picture_and_the_text_count_turns_alike(tower):
    view = presenting.view(tower.match).model_copy(update={"turn": 5})
    assert Caption.of(view, "", ()).title == "Turn 6"
    assert "\nturn 6 " in as_text(view, "")


@pytest.mark.parametrize("game", teeter.GAMES)
def test_one_seat_shows_what_its_game_does(game):
    env = teeter.single_seat(game, **small(game).options.model_dump())
    with pytest.raises(RuntimeError, match="reset"):
        env.picture()
    env.reset(seed=0)
    picture = env.picture("64x48", "top", background="white")
    assert picture.std() > 5
    assert (picture == env.aec.picture((64, 48), (-90, 90), False, "white")).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 8.5}, "960x720"),
        ({"size": (7, 100)}, "8 to 4096"),
        ({"size": (float("inf"), 100)}, "960x720"),
        ({"camera": "behind"}, "corner, front, side, top"),
        ({"camera": (0, -10)}, "elevation of 0 to 90"),
        ({"camera": (float("nan"), 10)}, "azimuth"),
        ({"captions": "no"}, "True or False"),
        ({"background": "wite"}, "a background is"),
        ({"background": (1.0, 1.0, 1.0)}, "whole numbers from 0 to 255"),
        ({"background": "#ffffff80"}, "transparent"),
    ],
)
def test_a_bad_argument_is_named(tower, arguments, message):
    with pytest.raises(ValueError, match=message):
        tower.picture(**arguments)


_FAR = st.sampled_from([0.0, 1e-300, 0.1, -0.1, 1e4, -1e4])
_ACTORS = st.builds(
    Actor,
    id=st.just(0),
    shape=st.sampled_from(["box", "cylinder", "sphere"]),
    size=st.tuples(*[st.sampled_from([1e-300, 0.01, 100.0])] * 3),
    poses=st.tuples(*[_FAR] * 7).map(lambda pose: [pose]),
)


@settings(max_examples=60)
@given(st.lists(_ACTORS, max_size=3), st.sampled_from(["corner", "top", "0,0"]))
def test_whatever_a_replay_may_hold_is_drawn_without_a_warning(tower, actors, camera):
    view = presenting.view(tower.match).model_copy(update={"actors": actors})
    assert Still((16, 12), camera, False, None).draw([(view, "")] * 2).shape == (12, 32, 3)
