import math

import pytest

import teeter
from teeter import Block
from teeter.envs.physics import proof, quick, rest

JENGA = (0.075, 0.025, 0.015)
each_mode = pytest.mark.parametrize("physics", ["quick", "full"])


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


@each_mode
@pytest.mark.parametrize("level", ["###", "#.#", "##.", ".#."])
def test_a_level_with_its_middle_or_both_sides_stands(level, physics):
    assert teeter.stands(tower("###", level, "###"), physics)


@each_mode
def test_a_level_with_one_side_block_falls(physics):
    assert not teeter.stands(tower("###", "#..", "###"), physics)


@each_mode
@pytest.mark.parametrize(("shift", "stands"), [(0.0372, True), (0.0378, False)])
def test_a_block_stands_until_its_centre_is_over_the_edge(shift, stands, physics):
    blocks = [Block(JENGA, (0, 0, 0.0075)), Block(JENGA, (shift, 0, 0.0225))]
    assert teeter.stands(blocks, physics) == stands


@each_mode
@pytest.mark.parametrize(("shift", "stands"), [(0.0145, True), (0.0155, False)])
def test_so_does_a_cylinder(shift, stands, physics):
    size = (0.03, 0.03, 0.03)
    blocks = [Block(size, (0, 0, 0.015)), Block(size, (shift, 0, 0.045), shape="cylinder")]
    assert teeter.stands(blocks, physics) == stands


@each_mode
@pytest.mark.parametrize(("mass", "stands"), [(0.1, True), (0.002, False)])
def test_a_counterweight_holds_an_overhang_if_it_is_heavy_enough(mass, stands, physics):
    weight = Block((0.02, 0.02, 0.02), (0.025, 0, 0.04), mass=mass)
    blocks = [Block(JENGA, (0, 0, 0.0075)), Block(JENGA, (0.05, 0, 0.0225)), weight]
    assert teeter.stands(blocks, physics) == stands


@each_mode
def test_a_block_in_the_air_falls_and_an_empty_table_stands(physics):
    assert not teeter.stands([Block(JENGA, (0, 0, 0.1))], physics)
    assert teeter.stands([], physics)


@each_mode
@pytest.mark.parametrize(("degrees", "needed"), [(15, 0.104), (30, 0.259), (45, 0.47)])
@pytest.mark.parametrize(("share", "stands"), [(1.06, True), (0.94, False)])
def test_two_leaning_planks_need_the_friction_of_statics(degrees, needed, share, stands, physics):
    lean, size, friction = math.radians(degrees), (0.006, 0.03, 0.1), needed * share
    x = 0.05 * math.sin(lean) + 0.003 * math.cos(lean)
    z = 0.05 * math.cos(lean) + 0.003 * math.sin(lean)
    planks = [
        Block(size, (side * x, 0, z), (math.cos(lean / 2), 0, -side * math.sin(lean / 2), 0))
        for side in (-1, 1)
    ]
    assert teeter.stands(planks, physics, friction) == stands


@each_mode
@pytest.mark.parametrize(("shift", "stands"), [(0, True), (0.028, True), (0.033, False)])
def test_a_slab_stands_on_tiny_feet_while_its_centre_is_between_them(shift, stands, physics):
    feet = [Block((0.002,) * 3, (x, y, 0.001)) for x in (-0.03, 0.03) for y in (-0.03, 0.03)]
    slab = Block((0.15, 0.075, 0.015), (shift, 0, 0.0095))
    assert teeter.stands([*feet, slab], physics) == stands


@each_mode
@pytest.mark.parametrize("ratio", [40, 6500, 10**6])
def test_a_block_stands_on_a_far_lighter_one(ratio, physics):
    light = Block(JENGA, (0, 0, 0.0075), mass=1 / ratio)
    assert teeter.stands([light, Block(JENGA, (0, 0, 0.0225), mass=1)], physics)


@pytest.mark.parametrize("physics", ["quick", "full"])
@pytest.mark.parametrize(("count", "stands"), [(10, True), (40, False)])
def test_a_column_in_balance_falls_if_it_is_tall_enough_to_buckle(count, stands, physics):
    on_end = 0.015, 0.025, 0.075
    column = [Block(on_end, (2e-5 * n, 0, 0.075 * (n + 0.5))) for n in range(count)]
    assert teeter.stands(column, physics) == stands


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
        (lambda: teeter.stands([], physics="slow"), "'quick' or 'full'"),
        (lambda: teeter.stands([], friction=-1), "friction"),
        (lambda: teeter.stands([JENGA]), "teeter.Block"),
    ],
)
def test_what_cannot_be_built_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("count", "stands"), [(3, True), (30, False)])
def test_what_only_seems_still_is_not_handed_on_without_a_rehearsal(count, stands, monkeypatch):
    for module in (proof, quick):
        monkeypatch.setattr(module, "prove_rest", lambda *given, **named: None)
    monkeypatch.setattr(quick, "STILL_TIME", 0.02)
    monkeypatch.setattr(rest, "JITTER", 1)
    on_end = 0.015, 0.025, 0.075
    column = [Block(on_end, (2e-5 * n, 0, 0.075 * (n + 0.5))) for n in range(count)]
    assert teeter.stands(column, "quick") == stands
    monkeypatch.setattr(quick.Wait, "_rehearse", lambda wait: None)
    assert teeter.stands(column, "quick")
