import numpy as np
import pytest

from teeter import Block
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.scene import Scene, World


def in_the_air(height):
    return Scene(Structure.of({0: Block((0.02,) * 3, (0, 0, height))}), World())


def test_a_second_scene_leaves_the_first_ones_blocks_alone():
    with in_the_air(1) as first, in_the_air(2) as second:
        rest.run(second, 0.1)
        assert first.pose[0, 2] == 1
        assert second.pose[0, 2] == pytest.approx(2 - 9.81 * 0.1**2 / 2, abs=0.002)


def test_an_engine_goes_to_the_next_scene_and_keeps_nothing_of_the_last():
    with in_the_air(1) as first:
        engine = first.engine
        rest.run(first, 0.1)
    with in_the_air(2) as second:
        assert second.engine is engine
        assert (second.time, np.abs(second.velocity).max()) == (0, 0)
        with pytest.raises(AttributeError):
            _ = first.structure
