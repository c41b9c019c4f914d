"""The contact law: short steps with MuJoCo's soft contacts, or long ones that look ahead.

All steps have the same static stiffness, so a scene at rest in one is at rest in another, with
the same blocks bearing the load.
"""

from typing import NamedTuple

# s. The only step of `full`, and the step that `quick` takes for impacts.
FINE = 0.002
# s. The step in which it drags a block. At 8 ms it misses one fall in five.
DRAG = 0.005
# s. The step that it takes while things move, and the one while they barely do.
COARSE, LONG = 0.01, 0.04
# s. The step in which it lets a sway die, and one whose friction creeps and slips as a fine step's.
LULL, PATIENT = 0.16, 0.02
# s. A step of the compiled solver, so long that inertia does no more than keep it bounded.
STATIC = 1.0
# m. How far longer steps look for contacts, on top of the distance that blocks now cover in one.
LOOK_AHEAD, LULL_AHEAD = 4e-4, 1e-3
# m. How far a fine step does. With none, a contact that bears little keeps opening, and chatters.
SKIN = 2e-5
# MuJoCo's defaults are so soft that a late Jenga tower falls by itself.
TIME_CONSTANT, IMPEDANCE = 0.004, 0.99
# N/m, for each kilogram of a contact's reduced mass.
STIFFNESS = 1 / ((1 - IMPEDANCE) * TIME_CONSTANT**2)


class Law(NamedTuple):
    """How contacts behave in a step of one length."""

    dt: float
    impedance: float
    # A contact asks for an acceleration of -damping * speed - stiffness * gap.
    damping: float
    stiffness: float
    # Friction is this much harder than the normal direction. Where blocks slide, that costs
    # solver iterations.
    impratio: float
    # Whether the lift that MuJoCo's friction gives a sliding block is cancelled.
    cancels_lift: bool
    # How far (m) it looks for contacts, and through how long (s) it follows the blocks.
    margin: float
    horizon: float
    # Whether MuJoCo leaves friction out.
    slippery: bool = False


def _looking_ahead(dt: float, impratio: float) -> Law:
    """A step that stops each slip within itself, and closes each gap too."""
    # A loaded contact yields in proportion to (1 - impedance) * time constant squared.
    impedance = 1 - (1 - IMPEDANCE) * (TIME_CONSTANT / dt) ** 2
    margin = LOOK_AHEAD * min(1, dt / COARSE)
    return Law(dt, impedance, 1 / dt, 1 / (dt * dt), impratio, dt < LONG, margin, dt)


# MuJoCo's own critically damped spring.
_SPRING = 2 / (IMPEDANCE * TIME_CONSTANT), 1 / (IMPEDANCE * TIME_CONSTANT**2)
LAWS = {
    FINE: Law(FINE, IMPEDANCE, *_SPRING, 10.0, True, SKIN, 0.0),
    DRAG: _looking_ahead(DRAG, 3.0),
    COARSE: _looking_ahead(COARSE, 1.0),
    LONG: _looking_ahead(LONG, 1.0),
    LULL: _looking_ahead(LULL, 1.0)._replace(margin=LULL_AHEAD),
    PATIENT: _looking_ahead(PATIENT, 4.0),
    STATIC: _looking_ahead(STATIC, 1.0)._replace(horizon=0.0),
}
# MuJoCo's friction is a thick fluid, in which a leaning tower creeps by millimetres during a wait,
# and then falls. Wood sticks, so friction is made harder while the hand is still and every block
# is slower than this (m/s).
STICKING_SPEED = 0.005
STICKING_LAWS = {dt: law._replace(impratio=30 * law.impratio) for dt, law in LAWS.items()}
