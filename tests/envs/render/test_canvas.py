import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from teeter.envs.render.canvas import UNSEEN, Canvas
from teeter.envs.render.lens import Lens, Shot
from teeter.envs.render.painting import Finish
from teeter.envs.render.shapes import Shapes
from teeter.envs.render.staging import Thing
from teeter.envs.render.views import Actor

LENS = Lens.of(Shot((0, 0, 0.1), 0.7), 161, 123)
ABOVE = Lens.of(Shot((0, 0, 0), 10, 90, -90), 200, 200)
RED, WHITE = (1, 0, 0), (1, 1, 1)


def thing(shape, size, position, quaternion=(1, 0, 0, 0), colour=RED):
    pose = np.array([*position, *np.divide(quaternion, np.linalg.norm(quaternion))])
    return Thing(Actor(id=0, shape=shape, size=tuple(size), poses=[(0,) * 7]), pose, colour)


def fresh(things, lens=LENS):
    return Canvas(lens, Finish(WHITE)).draw(Shapes.of(things)).astype(int)


def test_each_shape_covers_its_own_area():
    for shape, share in (("box", 1), ("cylinder", np.pi / 4), ("sphere", np.pi / 4)):
        red, green, _ = fresh([thing(shape, (2, 2, 0.002), (0, 0, 0.001))], ABOVE).T
        covered = (1 - green / 255).sum() * ABOVE.pixel**2
        assert abs(covered / (4 * share) - 1) < 0.01
        assert red[100, 100] > 200


def test_the_nearer_thing_hides_the_other_in_whichever_order_they_come():
    low = thing("box", (2, 2, 0.1), (0, 0, 0.05))
    high = thing("box", (1, 1, 0.1), (0, 0, 0.5), colour=(0, 0, 1))
    picture = fresh([low, high], ABOVE)
    assert picture[100, 100].argmax() == 2
    assert (picture == fresh([high, low], ABOVE)).all()


def test_a_thing_in_the_air_shades_the_table():
    picture = fresh([thing("box", (1, 1, 0.01), (0, -1, 1.5))], ABOVE)
    grey = (picture == picture[..., :1]).all(axis=2) & (picture[..., 0] < 200)
    assert abs(grey.sum() * ABOVE.pixel**2 - 1) < 0.1


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_painting_what_has_changed_gives_the_same_picture_as_painting_all(seed):
    rng, canvas = np.random.default_rng(seed), Canvas(LENS, Finish(WHITE))

    def any_thing(shape):
        position = rng.uniform((-0.1, -0.1, 0), (0.1, 0.1, 0.3))
        return thing(shape, rng.uniform(0.01, 0.08, 3), position, rng.normal(size=4))

    things = [any_thing(shape) for shape in ["box", "cylinder", "sphere"] * 4]
    for change in rng.integers(4, size=8):
        assert (canvas.draw(Shapes.of(things)) == fresh(things)).all()
        row = rng.integers(len(things))
        if change == 0:
            del things[row]
        elif change == 1:
            things[row] = things[row]._replace(colour=tuple(rng.random(3)))
        else:
            things[row] = any_thing(things[row].actor.shape)


def test_moves_too_small_to_see_are_painted_once_they_add_up():
    canvas, step = Canvas(LENS, Finish(WHITE)), 0.6 * UNSEEN * LENS.pixel
    start, next_to_it, further = ([thing("box", [0.1] * 3, (n * step, 0, 0.1))] for n in range(3))
    canvas.draw(Shapes.of(start))
    assert (canvas.draw(Shapes.of(next_to_it)) == fresh(start)).all()
    assert (canvas.draw(Shapes.of(further)) == fresh(further)).all()
    assert (fresh(further) != fresh(start)).any()
