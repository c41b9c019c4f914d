import pytest

import teeter


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"blocks": 53}, "multiple of 2"),
        ({"blocks": 2}, "greater than or equal to 4"),
        ({"blocks": 8, "players": 7}, "too few for 7 foundations and a turn; use at least 10"),
        ({"buy_in": 28}, "more than the set's 54 blocks; use at most 27"),
        ({"field_size": 0.1}, "too small for 2 foundations"),
        ({"field_size": 0.2, "players": 8}, "too small for 8 foundations"),
        ({"gravity": 0}, "gravity=0"),
        ({"players": 1}, "players=1"),
        ({"direction": "sunwise"}, "clockwise"),
    ],
)
def test_options_that_cannot_be_played_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        teeter.make("agnej", **options)


def test_the_direction_can_be_typed_with_a_hyphen():
    env = teeter.make("agnej", direction="counter-clockwise")
    assert env.options.direction == "counter_clockwise"


@pytest.mark.parametrize(("gravity", "wait"), [(9.81, 5), (9.81 / 4, 10)])
def test_gravity_sets_the_physics_and_the_wait(gravity, wait):
    env = teeter.make("agnej", gravity=gravity)
    env.reset(seed=0)
    world = env.match.table.world
    assert (world.gravity, world.wait) == (gravity, pytest.approx(wait))
