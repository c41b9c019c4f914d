"""What Teeter's speed is compared with: Gymnasium's `Ant-v5`, and a literal turn of Jenga."""

import time

import gymnasium
import mujoco
import numpy as np

# Steps of the ant, and simulated seconds of the turn.
ANT_STEPS, SECONDS = 2000, 11.0
_HALF_SIZE, _MASS = (0.0375, 0.0124, 0.0075), 0.019


def ant_steps_per_second() -> float:
    """With random actions, and with its resets. Drawing the actions is not counted."""
    with gymnasium.make("Ant-v5") as ant:
        actions = np.random.default_rng(0).uniform(-1, 1, (ANT_STEPS, 8)).astype(np.float32)
        ant.reset(seed=0)
        ant.step(actions[0])  # Gymnasium checks the first step.
        started = time.process_time()
        for action in actions:
            _, _, terminated, truncated, _ = ant.step(action)
            if terminated or truncated:
                ant.reset()
        seconds = time.process_time() - started
    return ANT_STEPS / seconds


def turns_per_second() -> float:
    """One Jenga turn, simulated the literal way in stock MuJoCo.

    Fifty-four box geoms with default settings take 2 ms steps through a second of handling and the
    ten-second wait. It counts no rules, observations or resets, which flatters it.
    """
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 0.1])
    for block in range(54):
        level, across = block // 3, (block % 3 - 1) * 0.025
        x, y = (across, 0) if level % 2 else (0, across)
        body = spec.worldbody.add_body(
            pos=[x, y, 0.0075 + 0.015 * level], euler=[0, 0, 90 * (level % 2)]
        )
        body.add_freejoint()
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=_HALF_SIZE, mass=_MASS)
    model = spec.compile()
    data = mujoco.MjData(model)
    started = time.process_time()
    mujoco.mj_step(model, data, nstep=round(SECONDS / model.opt.timestep))
    return 1 / (time.process_time() - started)
