"""Every step that is solved outside MuJoCo, against MuJoCo's on the same contacts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import teeter
from teeter import Block
from teeter.envs.geometry.rotations import yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import proof, rest, stack_engine
from teeter.envs.physics.full import FULL
from teeter.envs.physics.grouped import GroupedScene
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.laws import COARSE, DRAG, FINE, LONG
from teeter.envs.physics.scene import Scene, World


@pytest.fixture
def exactly(monkeypatch):
    monkeypatch.setattr(stack_engine, "TOLERANCE", 1e-6)
    monkeypatch.setattr(stack_engine, "SLACK", 0.0)


def pile(rng):
    """Two askew stacks of boxes and cylinders."""
    blocks = []
    for x in (0, 0.2):
        floor = 0
        for _ in range(rng.integers(1, 6)):
            shape, size = rng.choice(["box", "box", "cylinder"]), rng.uniform(0.03, 0.06, 3)
            size[1] = size[0] if shape == "cylinder" else size[1]
            centre = x + rng.normal(0, 0.001), rng.normal(0, 0.001), floor + size[2] / 2
            blocks.append(Block(size, centre, yaw(rng.uniform(0, 3)), shape=str(shape)))
            floor += size[2]
    return Structure.of(dict(enumerate(blocks)))


def loads(scene):
    """The normal force on each pair of bodies."""
    contacts, forces = scene.engine.contacts()
    pairs = np.zeros((len(scene.pose) + 1,) * 2)
    np.add.at(pairs, tuple(contacts[:, :2].astype(int).T), forces)
    return pairs


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([FINE, DRAG, COARSE, LONG]), st.booleans())
def test_a_step_moves_and_loads_the_blocks_as_mujocos_does(exactly, seed, dt, held):
    rng = np.random.default_rng(seed)
    blocks, world = pile(rng), World(friction=rng.uniform(0.1, 1))
    shaken = rng.normal(size=(len(blocks), 6)) * [0.02, 0.02, 0.002, 0.05, 0.05, 0.05]
    with Scene(blocks, world) as theirs, Scene(blocks, world, compiled=True) as ours:
        for scene in (theirs, ours):
            scene.velocity[:] = shaken
            if held:
                hand = Hand(scene, 0)
                hand.move_to(hand.pose + np.eye(7)[0] * 0.05 * dt, dt)
            else:
                scene.step(dt)
        assert ours.compiled
        assert np.abs(theirs.pose - blocks.pose).max() > 3e-6
        assert ours.pose[:, :3] == pytest.approx(theirs.pose[:, :3], abs=1e-7)
        # MuJoCo takes gyroscopic torque implicitly, which turns a spinning block a little less.
        assert ours.pose[:, 3:] == pytest.approx(theirs.pose[:, 3:], abs=0.02 * dt**2)
        assert loads(ours) == pytest.approx(loads(theirs), rel=0.002, abs=1e-3)


@pytest.mark.parametrize("dt", [FINE, DRAG, COARSE])
def test_the_slack_of_moving_blocks_changes_their_speeds_by_under_a_hundredth(monkeypatch, dt):
    def speeds():
        for seed in range(10):
            rng = np.random.default_rng(seed)
            with Scene(pile(rng), World(), compiled=True) as scene:
                scene.velocity[:, :2] = rng.normal(0, 0.1, (len(scene.pose), 2))
                scene.step(dt)
                yield scene.velocity[:, :3].copy()

    rough = np.vstack(list(speeds()))
    monkeypatch.setattr(stack_engine, "SLACK", 0.0)
    exact = np.vstack(list(speeds()))
    assert 0 < np.abs(rough - exact).max() < 0.01 * np.abs(exact).max()


def test_a_drag_among_groups_ends_where_mujocos_does():
    env = teeter.make("jenga", levels=9)
    env.reset(seed=0)
    table, ends = env.match.table, []
    blocks, block = table.structure, max(range(10, 13), key=table.resistance.get)
    for compiled in (True, False):
        with GroupedScene(blocks, table.world, table.groups(block), filming=False) as scene:
            scene.hand_over(compiled)
            Hand(scene, block).drag(blocks.lengthwise[blocks.row(block)], 0.01, gently=False)
            ends.append(scene.structure.position)
    assert np.abs(ends[1] - blocks.position)[-1].max() > 0.002
    assert ends[0] == pytest.approx(ends[1], abs=1e-4)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_proof_finds_the_rest_that_mujoco_settles_into(seed):
    blocks = pile(np.random.default_rng(seed))
    found = proof.prove_rest(blocks, World())
    with Scene(blocks, World(FULL)) as scene:
        rest.run(scene, 0.5)
        assert found.structure.position == pytest.approx(scene.structure.position, abs=5e-6)
        assert np.abs(scene.pose - blocks.pose)[:, 2].max() > 1e-7
        assert found.forces.sum() == pytest.approx(loads(scene).sum(), rel=0.002)


@given(st.floats(0.0002, 0.02), st.floats(0, 6.3))
@settings(max_examples=25)
def test_nothing_is_proved_of_a_block_that_is_over_the_edge(beyond, heading):
    way = np.array([np.cos(heading), np.sin(heading), 0])

    def proved(shift):
        top = Block((0.075, 0.025, 0.015), way * (0.0375 + shift) + [0, 0, 0.0225], yaw(heading))
        base = Block((0.075, 0.025, 0.015), (0, 0, 0.0075), yaw(heading))
        return proof.prove_rest(Structure.of({0: base, 1: top}), World()) is not None

    assert proved(-0.001 - beyond)
    assert not proved(beyond)


@pytest.mark.parametrize("rate", [30, 300, 3000])
def test_a_whirling_block_keeps_its_energy_in_long_steps(rate):
    block = Structure.of({0: Block((0.06, 0.03, 0.012), (0, 0, 10))})
    inertia = np.array([0.03**2 + 0.012**2, 0.06**2 + 0.012**2, 0.06**2 + 0.03**2])
    with Scene(block, World(), compiled=True) as scene:
        scene.velocity[0, 3:] = spin = rate * np.array([0.6, 0.1, 0.8])
        scene.step(COARSE, 100)
        assert scene.compiled
        assert inertia @ scene.velocity[0, 3:] ** 2 == pytest.approx(inertia @ spin**2, rel=0.01)
