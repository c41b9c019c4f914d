import math

import pytest

import teeter
from teeter import Block

JENGA = (0.075, 0.025, 0.015)
both_modes = pytest.mark.parametrize("physics", ["fast", "full"])


def tower(*levels):
    """Levels from the bottom up, with # for a block."""
    across = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
    return [
        Block(JENGA, (offset, 0, z), across) if number % 2 else Block(JENGA, (0, offset, z))
        for number, level in enumerate(levels)
        for z in [0.0075 + 0.015 * number]
        for offset, mark in zip((-0.025, 0, 0.025), level, strict=True)
        if mark == "#"
    ]


@both_modes
@pytest.mark.parametrize("level", ["###", "#.#", "##.", ".#."])
def test_a_level_with_its_middle_or_both_sides_stands(level, physics):
    assert teeter.stands(tower("###", level, "###"), physics)


@both_modes
def test_a_level_with_one_side_block_falls(physics):
    assert not teeter.stands(tower("###", "#..", "###"), physics)


@both_modes
@pytest.mark.parametrize(("shift", "stands"), [(0.0372, True), (0.0378, False)])
def test_a_block_stands_until_its_centre_is_over_the_edge(shift, stands, physics):
    blocks = [Block(JENGA, (0, 0, 0.0075)), Block(JENGA, (shift, 0, 0.0225))]
    assert teeter.stands(blocks, physics) == stands


@both_modes
@pytest.mark.parametrize(("shift", "stands"), [(0.0145, True), (0.0155, False)])
def test_so_does_a_cylinder(shift, stands, physics):
    size = (0.03, 0.03, 0.03)
    blocks = [Block(size, (0, 0, 0.015)), Block(size, (shift, 0, 0.045), shape="cylinder")]
    assert teeter.stands(blocks, physics) == stands


@both_modes
@pytest.mark.parametrize(("mass", "stands"), [(0.1, True), (0.002, False)])
def test_a_counterweight_holds_an_overhang_if_it_is_heavy_enough(mass, stands, physics):
    weight = Block((0.02, 0.02, 0.02), (0.025, 0, 0.04), mass=mass)
    blocks = [Block(JENGA, (0, 0, 0.0075)), Block(JENGA, (0.05, 0, 0.0225)), weight]
    assert teeter.stands(blocks, physics) == stands


@both_modes
def test_a_block_in_the_air_falls_and_an_empty_table_stands(physics):
    assert not teeter.stands([Block(JENGA, (0, 0, 0.1))], physics)
    assert teeter.stands([], physics)


@both_modes
@pytest.mark.parametrize(("friction", "stands"), [(0.8, True), (0.05, False)])
def test_two_leaning_planks_stand_by_friction(friction, stands, physics):
    lean, size = math.radians(25), (0.004, 0.03, 0.1)
    x = 0.05 * math.sin(lean) + 0.002 * math.cos(lean)
    z = 0.05 * math.cos(lean) + 0.002 * math.sin(lean)
    planks = [
        Block(size, (side * x, 0, z), (math.cos(lean / 2), 0, -side * math.sin(lean / 2), 0))
        for side in (-1, 1)
    ]
    assert teeter.stands(planks, physics, friction) == stands


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Block((0.1, 0.1, 0), (0, 0, 0)), "edges"),
        (lambda: Block((75, 25, 15), (0, 0, 0)), "metres"),
        (lambda: Block(JENGA, (0, 0)), "position"),
        (lambda: Block(JENGA, (0, 0, math.nan)), "position"),
        (lambda: Block(JENGA, (0, 0, 0), (0, 0, 0, 0)), "quaternion"),
        (lambda: Block(JENGA, (0, 0, 0), mass=-1), "mass"),
        (lambda: Block(JENGA, (0, 0, 0), shape="cylinder"), r"\(d, d, h\)"),
        (lambda: Block(JENGA, (0, 0, 0), shape="cone"), "shape"),
        (lambda: teeter.stands([Block(JENGA, (0, 0, 0))]), "below the table"),
        (lambda: teeter.stands(tower("#..") * 2), "0 and 1 are inside each other"),
        (lambda: teeter.stands([], physics="quick"), "'fast' or 'full'"),
        (lambda: teeter.stands([], friction=-1), "friction"),
        (lambda: teeter.stands([JENGA]), "teeter.Block"),
    ],
)
def test_what_cannot_be_built_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
