import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import teeter
from teeter import Block
from teeter.envs.geometry.clearance import refuse_overlaps
from teeter.envs.geometry.rotations import about, compose
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import quick, rest, wait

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


def test_by_default_a_column_of_ten_blocks_on_end_falls_however_slowly_it_tips():
    def column(step):
        return [Block((0.015, 0.025, 0.075), (step * n, 0, 0.075 * (n + 0.5))) for n in range(10)]

    assert teeter.stands(column(0.00095))
    assert not teeter.stands(column(0.00103))


@each_mode
@pytest.mark.parametrize(
    ("size", "count"), [((0.09, 0.06, 0.001), 52), ((0.1, 0.1, 0.005), 70), (JENGA, 60)]
)
def test_a_flat_stack_stands_and_so_does_a_card_that_sinks_with_it(size, count, physics):
    stack = [Block(size, (0, 0, size[2] * (n + 0.5))) for n in range(count)]
    card = Block((0.02, 0.02, 0.001), (0, 0, size[2] * count + 0.0005))
    assert teeter.stands([*stack, card], physics)


@each_mode
def test_a_card_in_the_air_above_a_deck_falls(physics):
    heights = [*(0.001 * (n + 0.5) for n in range(20)), 0.0215]
    assert not teeter.stands([Block((0.09, 0.06, 0.001), (0, 0, z)) for z in heights], physics)


def log(x, z, roll=0.0, y=0.0):
    """A cylinder of 30 mm that lies along y, and is turned about its own axis."""
    turn = compose(about((math.pi / 2, 0, 0)), about((0, 0, roll)))
    return Block((0.03, 0.03, 0.1), (x, y, z), turn, shape="cylinder")


@each_mode
def test_a_log_lies_still_however_it_is_turned_and_carries_a_card(physics):
    for roll in np.arange(12) * math.pi / 6:
        assert teeter.stands([log(0, 0.015, roll)], physics)
    card = Block((0.1, 0.1, 0.001), (0, 0, 0.0305))
    assert teeter.stands([log(-0.03, 0.015), log(0.03, 0.015, 0.2), card], physics)


@each_mode
@pytest.mark.parametrize("roll", [0, 0.3])
@pytest.mark.parametrize(("friction", "stands"), [(0.3, True), (0.23, False)])
def test_three_logs_need_a_friction_of_two_less_the_root_of_three(roll, friction, stands, physics):
    top = log(0, 0.015 + 0.015 * math.sqrt(3), 3 * roll)
    logs = [log(-0.015, 0.015, roll), log(0.015, 0.015, 2 * roll), top]
    assert teeter.stands(logs, physics, friction) == stands


@each_mode
@pytest.mark.parametrize("way", ["x", "y"])
@pytest.mark.parametrize(("shift", "stands"), [(0.048, True), (0.052, False)])
def test_a_log_stands_until_its_centre_is_over_the_edge(way, shift, stands, physics):
    on_top = log(**{"x": 0, "z": 0.045, "roll": 0.2, way: shift})
    assert teeter.stands([Block((0.1, 0.1, 0.03), (0, 0, 0.015)), on_top], physics) == stands


@each_mode
def test_a_log_rolls_down_a_slope_of_one_in_fifty(physics):
    foot = Block((0.03, 0.1, 0.0057), (0.15, 0, 0.00285))
    ramp = Block((0.3, 0.1, 0.01), (0, 0, 0.008), about((0, -0.02, 0)), mass=1)
    assert teeter.stands([foot, ramp], physics)
    assert not teeter.stands([foot, ramp, log(0, 0.028)], physics)


def test_a_log_that_is_clear_above_two_others_is_not_inside_them():
    assert teeter.stands([log(-0.015, 0.015), log(0.015, 0.015), log(0, 0.044)])
    with pytest.raises(ValueError, match="inside each other"):
        teeter.stands([log(-0.015, 0.015), log(0.015, 0.015), log(0, 0.039)])


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["box", "cylinder"]))
def test_a_cylinder_may_touch_a_block_at_any_angle_but_not_enter_it(seed, shape):
    rng = np.random.default_rng(seed)
    way = rng.normal(size=3)
    way /= np.linalg.norm(way)
    blocks = [
        Block((0.03, 0.03, 0.06), (0, 0, 1), rng.normal(size=4), shape=kind)
        for kind in ("cylinder", shape)
    ]

    def tip(block, way):
        """From its centre to its furthest point this way."""
        axes = Structure.of({0: block}).rotation[0]
        own = way @ axes
        rim = own[:2] / np.hypot(*own[:2]) if block.shape == "cylinder" else np.sign(own[:2])
        return axes @ (np.append(rim, np.sign(own[2])) * block.size / 2)

    def with_second_at(share):
        offset = share * (tip(blocks[0], way) - tip(blocks[1], -way))
        return Structure.of({0: blocks[0], 1: blocks[1].at(offset + blocks[0].position)})

    refuse_overlaps(with_second_at(1))
    with pytest.raises(ValueError, match="inside each other"):
        refuse_overlaps(with_second_at(0.95))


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
    for module in (wait, quick):
        monkeypatch.setattr(module, "prove_rest", lambda *given, **named: None)
    monkeypatch.setattr(wait, "STILL_TIME", 0.02)
    monkeypatch.setattr(rest, "JITTER", 1)
    on_end = 0.015, 0.025, 0.075
    column = [Block(on_end, (2e-5 * n, 0, 0.075 * (n + 0.5))) for n in range(count)]
    assert teeter.stands(column, "quick") == stands
    monkeypatch.setattr(wait.Wait, "_rehearse", lambda wait: None)
    assert teeter.stands(column, "quick")


@each_mode
@pytest.mark.parametrize(("step", "stands"), [(0.005, True), (0.0054, False)])
def test_a_tall_column_falls_if_its_slow_first_swing_takes_it_too_far(step, stands, physics):
    """Ten sticks on end, with a step halfway up. Long time steps would damp the swing."""
    places = [(step * (n >= 5), 0, 0.048 + 0.096 * n) for n in range(10)]
    column = [Block((0.015, 0.015, 0.096), place, mass=0.013) for place in places]
    assert teeter.stands(column, physics) == stands
