"""The speed baseline: one Jenga turn, simulated the literal way in stock MuJoCo.

Fifty-four box geoms with default settings take 2 ms steps through a second of handling and the
ten-second wait. It counts no rules, observations or resets, which flatters it.
"""

import time

import mujoco

SECONDS = 11.0
_HALF_SIZE, _MASS = (0.0375, 0.0124, 0.0075), 0.019


def turns_per_second() -> float:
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
