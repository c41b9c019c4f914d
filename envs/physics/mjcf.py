"""A table as MJCF, the format of MuJoCo's models."""

from collections.abc import Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.collision import SIDES
from teeter.envs.physics.laws import FINE, LAWS, TIME_CONSTANT
from teeter.envs.physics.scene import World
from teeter.envs.render.lens import AZIMUTH, CORNERS, ELEVATION
from teeter.envs.render.palette import BACKDROP, wood
from teeter.envs.render.views import Colour

# m. The least height that a viewer's first camera takes in.
_LEAST_EXTENT = 0.2
_ANGLES = np.arange(SIDES) * 2 * np.pi / SIDES
# The corners of each shape, where its half edges are 1. A cylinder is a prism, as in the games.
_CORNERS = {
    "box": CORNERS,
    "cylinder": np.array([(np.cos(a), np.sin(a), z) for a in _ANGLES for z in (-1, 1)]),
}


def as_mjcf(
    name: str, structure: Structure, world: World, colours: Mapping[BlockId, Colour]
) -> str:
    """Each block is a free body, with contacts as stiff as in a step of `full`.

    Its geom is a mesh, since MuJoCo's boxes rattle on each other until a tower falls.
    """
    law, top = LAWS[FINE], max(_LEAST_EXTENT, structure.position[:, 2].max(initial=0))
    model = Element("mujoco", model=name)
    solver = {"integrator": "implicitfast", "cone": "elliptic", "impratio": law.impratio}
    _add(model, "option", timestep=law.dt, gravity=world.down, **solver)
    _add(model, "statistic", center=(0, 0, top / 2), extent=top)
    _add(_add(model, "visual"), "global", azimuth=AZIMUTH, elevation=ELEVATION)
    _add(
        _add(model, "default"),
        "geom",
        friction=world.friction,
        solref=(TIME_CONSTANT, 1),
        solimp=(law.impedance, law.impedance, 0.001),
    )
    assets, bodies = _add(model, "asset"), _add(model, "worldbody")
    _add(bodies, "light", type="directional", pos=(0, 0, 2 * top), dir=(-0.25, 0.55, -0.8))
    _add(bodies, "geom", name="table", type="plane", size=(1, 1, 0.1), rgba=(*BACKDROP, 1))
    for number in structure.ids.tolist():
        block, label = structure.block(number), f"block_{number}"
        body = _add(bodies, "body", name=label, pos=block.position, quat=block.quaternion)
        _add(body, "freejoint", name=label)
        _add(assets, "mesh", name=label, vertex=_vertices(block))
        rgba = [round(share, 3) for share in (*(colours.get(number) or wood(number)), 1)]
        _add(body, "geom", name=label, type="mesh", mesh=label, mass=block.mass, rgba=rgba)
    ElementTree.indent(model)
    return ElementTree.tostring(model, "unicode") + "\n"


def _vertices(block: Block) -> list[float]:
    vertices: list[float] = (_CORNERS[block.shape] * block.size / 2).round(9).ravel().tolist()
    return vertices


def _add(parent: Element, tag: str, **values: object) -> Element:
    return SubElement(parent, tag, {key: _text(value) for key, value in values.items()})


def _text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
