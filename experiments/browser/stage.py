"""The table in 3D."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import viser

from teeter.envs.arrays import Floats
from teeter.envs.geometry.rotations import matrices
from teeter.envs.render import staging
from teeter.envs.render.staging import Thing
from teeter.envs.render.views import Colour, Motion, View

# Viser's units to a metre. Its camera and controls are made for things of about one unit.
SCALE = 10.0
FIELD_OF_VIEW = math.radians(30)
FPS = 30
# From the middle of the picture toward the camera, until the user turns it.
_EYE = np.array([0.6, -0.68, 0.42])
# m. Room over the blocks, and the least radius in view.
_HEADROOM, _MIN_RADIUS = 0.04, 0.08
# The camera is only moved for a change of this share of what it shows.
_SLACK = 0.15
# m. How far beyond a block's end its label floats, and how high the letters are.
_LABEL_GAP, _LABEL_HEIGHT = 0.005, 0.0058


def add_shape(
    scene: viser.SceneApi, name: str, shape: str, size: Sequence[float], **look: Any
) -> Any:
    width, depth, height = (SCALE * edge for edge in size)
    look |= {"cast_shadow": False, "receive_shadow": False}
    if shape == "box":
        return scene.add_box(name, dimensions=(width, depth, height), **look)
    if shape == "cylinder":
        return scene.add_cylinder(name, width / 2, height, **look)
    return scene.add_icosphere(name, width / 2, subdivisions=2, **look)


def rgb(colour: Colour | Floats) -> tuple[int, int, int]:
    red, green, blue = (round(255 * part) for part in colour)
    return red, green, blue


class Stage:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self.speed = 1.0  # Of motions, times the real one.
        # Called with each new block's id, to give what a click on it does.
        self.on_click: Callable[[int], Any] | None = None
        self._shown: dict[tuple[Any, ...], tuple[Any, Thing]] = {}
        self._labels: list[Any] = []
        self._framed = np.zeros(3), 0.0
        self._scene.configure_environment_map(None)
        self._scene.configure_default_lights(enabled=False, cast_shadow=False)
        self._scene.add_light_hemisphere("/sky", ground_color=(150, 150, 150), intensity=1.5)
        self._scene.add_light_directional("/sun", intensity=2.2, position=(1.0, -2.5, 3.0))
        table = {"color": (58, 72, 84), "position": (0, 0, -SCALE * 0.005)}
        add_shape(self._scene, "/table", "cylinder", (1.6, 1.6, 0.01), **table)
        server.initial_camera.fov = FIELD_OF_VIEW

    def show(self, view: View, tints: Mapping[int, Colour] | None = None) -> None:
        """The table as it stands, with some blocks in other colours."""
        things, tints = staging.standing([*view.scenery, *view.actors], view), tints or {}
        self._draw(
            [thing._replace(colour=tints.get(thing.actor.id, thing.colour)) for thing in things]
        )
        self._frame(things)

    def play(self, before: View, motions: Sequence[Motion], after: View) -> None:
        """Run a step's motions as they happened. What the last one shows stays up."""
        self.label(before, {})
        scenery = staging.standing(before.scenery, before)
        for motion in motions:
            started, length, now = time.monotonic(), staging.duration(motion), 0.0
            while now < length:
                time.sleep(1 / FPS)
                now = (time.monotonic() - started) * self.speed
                self._draw(scenery + staging.moving(motion, now, after, before.mover))

    def label(self, view: View, labels: Mapping[int, str]) -> None:
        """Put words at both ends of blocks."""
        for old in self._labels:
            old.remove()
        self._labels = [
            self._scene.add_label(
                f"/label {actor.id} {end}",
                labels[actor.id],
                position=SCALE * (pose[:3] + end * reach * matrices(pose[None, 3:])[0, :, 0]),
                font_size_mode="scene",
                font_scene_height=SCALE * _LABEL_HEIGHT,
                depth_test=True,
                anchor="center-center",
            )
            for actor, pose, _ in staging.standing(view.actors, view)
            if actor.id in labels
            for reach in [actor.size[0] / 2 + _LABEL_GAP]
            for end in (-1, 1)
        ]

    def _draw(self, things: Sequence[Thing]) -> None:
        wanted = {(t.actor.id, t.actor.shape, t.actor.size): t for t in things}
        with self._server.atomic():
            for key in self._shown.keys() - wanted.keys():
                self._shown.pop(key)[0].remove()
            for key, thing in wanted.items():
                node, was = self._shown.get(key) or (self._add(thing), thing)
                if was.colour != thing.colour:
                    node.color = rgb(thing.colour)
                if (was.pose != thing.pose).any():
                    node.position, node.wxyz = SCALE * thing.pose[:3], thing.pose[3:]
                self._shown[key] = node, thing

    def _add(self, thing: Thing) -> Any:
        actor, pose = thing.actor, thing.pose
        look = {"color": rgb(thing.colour), "position": SCALE * pose[:3], "wxyz": pose[3:]}
        node = add_shape(
            self._scene, f"/thing {actor.id} {actor.shape}", actor.shape, actor.size, **look
        )
        if self.on_click is not None and actor.id >= 0:
            node.on_click(self.on_click(actor.id))
        return node

    def _frame(self, things: Sequence[Thing]) -> None:
        """Keep everything in view, from whichever side each user is looking."""
        centres = np.array([thing.pose[:3] for thing in things] or [np.zeros(3)])
        reach = np.array([max(thing.actor.size) / 2 for thing in things] or [0])
        low, high = centres.min(axis=0), centres.max(axis=0)
        middle = np.append((low + high)[:2], high[2] + _HEADROOM) / 2
        spread = (np.linalg.norm((centres - middle)[:, :2], axis=1) + reach).max()
        radius = max(_MIN_RADIUS, middle[2] + _HEADROOM, 1.15 * spread)
        if np.abs(middle - self._framed[0]).max() + abs(radius - self._framed[1]) < _SLACK * radius:
            return
        self._framed = middle, radius
        look_at, distance = SCALE * middle, SCALE * radius / math.tan(FIELD_OF_VIEW / 2) * 1.1
        first = self._server.initial_camera
        first.position, first.look_at = look_at + distance * _EYE, look_at
        for client in self._server.get_clients().values():
            eye = client.camera.position - client.camera.look_at
            with client.atomic():
                client.camera.position = look_at + distance * eye / np.linalg.norm(eye)
                client.camera.look_at = look_at
