"""Our contacts, against plain geometry and against MuJoCo's own distance."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teeter import Block
from teeter.envs.errors import SimulationError
from teeter.envs.geometry import rotations
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.collision import COLUMNS, SHARE, find_contacts
from teeter.envs.physics.laws import FINE
from teeter.envs.physics.scene import Scene, World

JENGA, ASKEW = (0.075, 0.025, 0.015), rotations.yaw(np.pi / 4)


def contacts(*blocks, margin=0.0):
    s, out = Structure.of(dict(enumerate(blocks))), np.zeros((200, COLUMNS))
    still, kinds = np.zeros((len(s), 6)), s.cylinder.astype(np.intp)
    count = find_contacts(
        s.pose,
        s.rotation.reshape(-1, 9),
        still,
        s.size / 2,
        kinds,
        kinds[:0],
        margin,
        0.0,
        False,
        out,
    )
    return out[:count]


def mujoco_distance(*blocks):
    spec = mujoco.MjSpec()
    for block in blocks:
        box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": np.array(block.size) / 2}
        spec.worldbody.add_geom(pos=block.position, quat=block.quaternion, **box)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return mujoco.mj_geomDistance(model, data, 0, 1, 1.0, None)


def test_crossed_blocks_touch_at_the_corners_of_their_shared_square():
    found = contacts(
        Block(JENGA, (0, 0, 1)), Block(JENGA, (0, 0, 1.0149), rotations.yaw(np.pi / 2))
    )
    corners = sorted(map(tuple, (found[:, 3:5] / 0.0125).round(5)))
    assert corners == [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    assert found[:, [0, 1, 2, 8]] == pytest.approx(np.tile([1, 2, -1e-4, 1], (4, 1)))


def test_each_corner_has_its_own_gap():
    tilted = Block(JENGA, (0, 0, 0.0076), rotations.about((0, 0.002, 0)))
    assert sorted(contacts(tilted, margin=0.001)[:, 2]) == pytest.approx(
        [2.5e-5, 2.5e-5, 1.75e-4, 1.75e-4], abs=1e-7
    )


def test_an_upright_cylinder_stands_on_its_rim():
    found = contacts(Block((0.03, 0.03, 0.03), (0, 0, 0.0149), shape="cylinder"))
    assert np.hypot(found[:, 3], found[:, 4]) == pytest.approx([0.015] * 16)


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_blocks_at_any_angle_touch_when_mujoco_says_so_and_as_deeply(seed):
    rng = np.random.default_rng(seed)
    first = Block(JENGA, (0, 0, 1), rng.normal(size=4))
    way, turn = rng.normal(size=3), rng.normal(size=4)

    def second(reach):
        return Block(JENGA, first.position + way / np.linalg.norm(way) * reach, turn)

    near, far = 0.0, 0.1
    for _ in range(14):
        middle = (near + far) / 2
        near, far = (middle, far) if len(contacts(first, second(middle))) else (near, middle)
    assert mujoco_distance(first, second(far)) == pytest.approx(0, abs=2e-5)
    deeper = second(near - 3e-4)
    depth = mujoco_distance(first, deeper)
    assert contacts(first, deeper)[:, 2].min() == pytest.approx(depth, abs=1.5e-4)


def test_an_unstable_step_is_an_error_and_never_a_result(monkeypatch, tmp_path, capfd):
    monkeypatch.chdir(tmp_path)
    scene = Scene(Structure.of({0: Block(JENGA, (0, 0, 1))}), World())
    scene.engine.applied[0, 0] = 1e30
    scene.step(FINE)
    with pytest.raises(SimulationError, match="BADQACC"):
        _ = scene.structure


@pytest.mark.parametrize(
    "top",
    [
        lambda shift: Block((0.015,) * 3, (0, 0.0125 - 0.015 / 2**0.5 + shift, 1.0149), ASKEW),
        lambda shift: Block(JENGA, (0, shift, 1.0149), rotations.yaw(1e-5)),
        lambda shift: Block(JENGA, (0, shift, 1.0149)),
    ],
    ids=["corner over edge", "all but in line", "in line"],
)
def test_a_joint_is_as_stiff_when_it_shifts_by_a_micrometre_and_gains_a_corner(top):
    def stiffness(shift):
        found = contacts(Block(JENGA, (0, 0, 1)), top(shift))
        arms = np.column_stack([np.ones(len(found)), found[:, 3:5] / 0.0125])
        return arms.T * found[:, SHARE] @ arms

    for shift in (-1e-6, 1e-6):
        assert stiffness(shift) == pytest.approx(stiffness(0), abs=0.03)
    assert stiffness(0)[0, 0] == pytest.approx(4, abs=0.03)
