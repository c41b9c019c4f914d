"""Which blocks to mark after a fall. It reads only what was filmed, so it serves replays too."""

import numpy as np

from teeter.envs.geometry.falling import MAX_LEAN, ON_TABLE, TOUCHING
from teeter.envs.geometry.rotations import matrices
from teeter.envs.render.views import Actor, View
from teeter.experiments.recording.replays import Step

FELL, LEANT = "fell", "leant"
# m. A block that is this much higher than it stood is being carried, and may tilt with the hand.
_LIFTED = 0.01


def outcome(view: View) -> str:
    return view.result.partition(":")[0].replace(" ", "_")


def ends_in_a_fall(step: Step) -> bool:
    """The game then stopped at the first fallen block, but its last motion went on to the end."""
    return outcome(step.view) in ("fall", "drop") and bool(step.motions)


def fallen(before: View, step: Step) -> dict[int, str]:
    """Each block that fell or leans in the end or, if all rocked back, at the verdict."""
    # A block that came from the hand stood where its first motion left it.
    films = [*(motion.actors for motion in reversed(step.motions)), before.actors]
    stood = {actor.id: actor for actors in films for actor in actors}
    for actors in step.motions[-1].actors, step.view.actors:
        marks = {actor.id: _mark(stood.get(actor.id, actor), actor) for actor in actors}
        if any(marks.values()):
            return {block: mark for block, mark in marks.items() if mark}
    return {}


def _mark(was: Actor, now: Actor) -> str:
    poses = np.array([was.poses[-1], now.poses[-1]])
    heights, upward = poses[:, 2], matrices(poses[:, 3:])[:, 2]
    lowest = heights - np.abs(upward) @ now.size / 2
    if heights[0] - heights[1] > min(now.size) / 2:
        return FELL
    if lowest[1] < TOUCHING < ON_TABLE < lowest[0]:
        return FELL
    is_tilted = upward[1] @ upward[0].round() < np.cos(MAX_LEAN)
    return LEANT if is_tilted and lowest[1] - lowest[0] < _LIFTED else ""
