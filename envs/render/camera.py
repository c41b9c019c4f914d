"""Draws things on a table. It has its own model, so drawing never touches a game."""

import atexit
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from teeter.envs import forks
from teeter.envs.arrays import Floats, Pixels
from teeter.envs.errors import InputError
from teeter.envs.geometry.rotations import matrices
from teeter.envs.render.graphics import check_not_forked, open_context
from teeter.envs.render.staging import Thing

MAX_THINGS = 2000
FIELD_OF_VIEW, ELEVATION = 30.0, -18.0  # Degrees.
_BACKDROP = (0.24, 0.3, 0.35)  # As the lit table looks, so that there is no horizon.
_TYPES = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "sphere": mujoco.mjtGeom.mjGEOM_ELLIPSOID,
}
_WOOD = 0  # The first material.
_TEXELS = 128


@dataclass(frozen=True)
class Shot:
    centre: Floats
    distance: float
    azimuth: float


class Camera:
    """Any thread may use it, since its context is current only while it draws."""

    def __init__(self, width: int, height: int) -> None:
        self._gl = open_context(width, height)
        self._model = _studio(width, height)
        self._data = mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, self._data)
        self._scene = mujoco.MjvScene(self._model, MAX_THINGS + 10)
        with self._gl.as_current():
            self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._area = mujoco.MjrRect(0, 0, width, height)
        self._lock = threading.Lock()
        self.close = weakref.finalize(self, _free, self._gl, self._context, self._lock)
        atexit.register(self.close)  # Later than the back end's own shutdown, so it runs sooner.

    def draw(self, things: Sequence[Thing], shot: Shot) -> Pixels:
        if len(things) > MAX_THINGS:
            raise InputError(f"a picture can hold {MAX_THINGS} things, not {len(things)}")
        check_not_forked()
        with self._lock:
            if not self.close.alive:
                raise RuntimeError("another thread has closed the camera")
            with self._gl.as_current():
                return self._draw(things, shot)

    def _draw(self, things: Sequence[Thing], shot: Shot) -> Pixels:
        model, scene, eye = self._model, self._scene, mujoco.MjvCamera()
        eye.lookat[:], eye.distance = shot.centre, shot.distance
        eye.azimuth, eye.elevation = shot.azimuth, ELEVATION
        # The shadow map covers what is in view and no more, which keeps it sharp.
        model.stat.center[:], model.stat.extent = shot.centre, shot.distance
        self._context.shadowClip = 0.5 * shot.distance
        self._data.light_xpos[0] = shot.centre - self._data.light_xdir[0] * shot.distance
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, self._data, mujoco.MjvOption(), None, eye, everything, scene)
        for actor, pose, colour in things:
            geom = scene.geoms[scene.ngeom]
            half = np.array(actor.size) / 2
            size = half[[0, 2, 2]] if actor.shape == "cylinder" else half
            turn = matrices(pose[None, 3:]).ravel()
            paint = np.array([*colour, 1], np.float32)
            mujoco.mjv_initGeom(geom, _TYPES[actor.shape], size, pose[:3], turn, paint)
            geom.specular, geom.category = 0.1, mujoco.mjtCatBit.mjCAT_DYNAMIC
            if actor.shape == "box" and actor.colour is None:
                geom.matid = _WOOD
            scene.ngeom += 1
        mujoco.mjr_render(self._area, scene, self._context)
        pixels = np.empty((self._area.height, self._area.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._area, self._context)
        return np.ascontiguousarray(pixels[::-1])


def _free(gl: Any, context: mujoco.MjrContext, lock: threading.Lock) -> None:
    if forks.is_inherited(forks.GRAPHICS):
        return
    with lock:
        with gl.as_current():  # Otherwise this would free another camera's textures.
            context.free()
        gl.free()


def _studio(width: int, height: int) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    visual = spec.visual
    visual.global_.offwidth, visual.global_.offheight = width, height
    visual.global_.fovy = FIELD_OF_VIEW
    visual.quality.shadowsize, visual.quality.offsamples = 2048, 4
    visual.quality.numquads = 1
    visual.map.znear, visual.map.zfar = 0.1, 40
    visual.headlight.ambient, visual.headlight.diffuse = [0.42] * 3, [0.22] * 3
    visual.headlight.specular = [0, 0, 0]
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=_BACKDROP,
        rgb2=_BACKDROP,
        width=8,
        height=48,
    )
    grain = spec.add_texture(
        name="wood", type=mujoco.mjtTexture.mjTEXTURE_CUBE, width=_TEXELS, height=_TEXELS
    )
    grain.nchannel, grain.data = 3, _grain().tobytes()
    spec.add_material(name="wood").textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "wood"
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=[30, 30, 1], rgba=[0.27, 0.33, 0.4, 1]
    )
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=[-0.25, 0.55, -0.8],
        diffuse=[0.55, 0.53, 0.5],
        specular=[0.05] * 3,
    )
    return spec.compile()


def _grain() -> Pixels:
    """A pale face with faint streaks and dark edges, so that neighbours can be told apart."""
    across = np.linspace(-1, 1, _TEXELS)
    streaks = np.convolve(np.random.default_rng(0).normal(size=_TEXELS), np.ones(5) / 5, "same")
    edge = 1 - 0.5 * np.clip((np.abs(across) - 0.94) / 0.06, 0, 1)
    shade = (0.95 + 0.04 * streaks)[:, None] * np.minimum(edge[:, None], edge[None])
    grey: Pixels = (255 * shade.clip(0, 1)).astype(np.uint8)
    return grey[..., None].repeat(3, axis=2)
