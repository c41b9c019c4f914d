import numpy as np
import pytest

import teeter
from teeter.envs.physics import rest
from teeter.envs.physics.grouped import FREE
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.merged import MergedScene, mergeable
from teeter.envs.physics.scene import Scene


@pytest.fixture(scope="module")
def table():
    env = teeter.make("jenga-v0", levels=9)
    env.reset(seed=0)
    return env.match.table


def test_only_blocks_from_three_levels_above_the_hand_are_merged(table):
    merged = mergeable(table.structure, table.supports, held=4)
    assert not merged[:12].any()
    assert merged[15:].all()
    assert mergeable(table.structure, table.supports, held=18) is None


def test_a_merged_tower_is_dragged_as_a_loose_one_is(table):
    structure, block = table.structure, max(range(3, 6), key=table.resistance.get)
    merged, ends = mergeable(structure, table.supports, block), []
    for make in (Scene, lambda *scene: MergedScene(*scene, merged, filming=False)):
        scene = make(structure, table.world)
        Hand(scene, block).drag(structure.lengthwise[block], 0.01, gently=False)
        rest.settle(scene)
        ends.append(scene.structure.position)
    assert np.abs(ends[0] - structure.position)[-1].max() > 0.002
    assert ends[1] == pytest.approx(ends[0], abs=0.001)


def test_splitting_keeps_the_momentum(table):
    merged = mergeable(table.structure, table.supports, held=4)
    scene = MergedScene(table.structure, table.world, merged, filming=False)
    scene.velocity[-1] = 0.1, 0, 0, 0.3, 0.2, 0.1
    loose = scene.split()
    assert table.structure.mass @ loose.velocity[:, :3] == pytest.approx(
        [merged.sum() * 0.0019, 0, 0]
    )
    assert np.linalg.norm(loose.velocity[merged, 3:], axis=1) == pytest.approx(0.14**0.5)


def test_quick_groups_far_levels_in_twos_and_leaves_the_top_loose():
    env = teeter.make("jenga", levels=11)
    env.reset(seed=0)
    by_level = env.match.table.groups(held=14).reshape(11, 3)
    assert (by_level == by_level[:, :1]).all()
    assert by_level[:, 0].tolist() == [0, 1, 1, FREE, FREE, FREE, 2, 2, 3, 3, FREE]
