"""A fall is proved only where the simulator finds one too."""

import numpy as np
import pytest

from teeter import Block
from teeter.envs.geometry.rotations import yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import Scene, World, fallen_between
from teeter.envs.physics.tipping import prove_fall

JENGA = 0.075, 0.025, 0.015


def flat(x, level, y=0.0, heading=0.0):
    return Block(JENGA, (x, y, 0.0075 + 0.015 * level), yaw(heading))


def verdicts(blocks):
    """What is proved to fall, and what falls in MuJoCo."""
    structure = Structure.of(dict(enumerate(blocks)))
    tipped = prove_fall(structure, World())
    with Scene(structure, World()) as scene:
        rest.settle(scene)
        return tipped and fallen_between(structure, tipped.structure), scene.fallen()


def test_a_block_falls_with_the_load_that_takes_it_over_the_edge():
    assert verdicts([flat(0, 0), flat(0.03, 1), flat(0.06, 2)]) == ({1, 2}, {1, 2})


@pytest.mark.parametrize(
    "others",
    [
        pytest.param([flat(0.01, 2)], id="a counterweight"),
        pytest.param([Block((0.01, 0.025, 0.013), (0.08, 0, 0.0065))], id="a prop 2 mm lower"),
        pytest.param([Block((0.01, 0.025, 0.04), (0.0877, 0, 0.02), mass=1)], id="a wall ahead"),
    ],
)
def test_what_is_held_or_caught_is_left_to_the_simulator(others):
    overhang = [flat(0, 0), flat(0.045, 1)]
    assert verdicts(overhang) == ({1}, {1})
    assert verdicts(overhang + others) == (None, set())


def test_whatever_is_proved_of_a_random_pile_happens():
    rng, proved = np.random.default_rng(0), 0
    for _ in range(25):
        places = rng.normal(0, (0.012, 0.007, 1), (4, 3))
        ours, theirs = verdicts([flat(x, n, y, turn) for n, (x, y, turn) in enumerate(places)])
        assert ours is None or (ours and theirs)
        proved += ours is not None
    assert proved >= 5


def test_a_proved_fall_takes_no_step_but_a_film_shows_it_and_changes_nothing(monkeypatch):
    filmed, plain = (MujocoTable(World(), 0.0, np.random.default_rng(0)) for _ in range(2))
    filmed.motions = []
    for table in (filmed, plain):
        table.build({0: flat(0, 0), 1: flat(0, 1)})
        table.set_down({2: flat(0.06, 2)})
        assert table.wait().fallen == {2}
        monkeypatch.setattr(Scene, "step", None)
    assert (filmed.structure.pose == plain.structure.pose).all()
    assert filmed.motions[-1].actors[2].poses[-1][2] < 0.035 < plain.structure.position[2, 2]
