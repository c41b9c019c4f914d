"""A match as a still, and as a model for MuJoCo. The painter and MuJoCo load when they are used."""

from teeter.envs.arrays import Pixels
from teeter.envs.core.match import Match
from teeter.envs.core.presenting import view

SIZE = (960, 720)


def still(
    match: Match, size: object, camera: object, captions: object, background: object
) -> Pixels:
    from teeter.envs.render.stills import Still

    return Still(size, camera, captions, background).draw([(view(match), "")])


def mjcf(match: Match) -> str:
    from teeter.envs.physics.mjcf import as_mjcf
    from teeter.envs.physics.mujoco_table import MujocoTable

    table, colours = match.table, match.game.spec.presenter.colours(match.state)
    assert isinstance(table, MujocoTable)
    return as_mjcf(str(match.game.id), table.structure, table.world, colours)
