"""`quick`: a scene is stepped only until a static solve proves that it will stand.

The compiled solver takes the steps. MuJoCo takes only the ball's blow, and a step that it leaves.
"""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.laws import COARSE, FINE, LONG, LULL, PATIENT
from teeter.envs.physics.proof import prove_rest
from teeter.envs.physics.scene import Mode, Rest, Scene, World
from teeter.envs.physics.tipping import prove_fall
from teeter.envs.physics.wait import FIRST_SWING, GLANCE, RETRY, STEADYING_TIME, Wait

# s. For this long, the wait after a motion in fine steps has fine steps too, and a rehearsal does.
FINE_WAIT, FINE_REHEARSAL = 0.5, 0.2
# m. The first swing of a structure that is taller than this can last for seconds.
TALL = 0.6


class Quick(Mode):
    def prove_rest(self, blocks: Structure, world: World) -> Rest | None:
        return prove_rest(blocks, world)

    def prove_fall(self, blocks: Structure, world: World) -> Rest | None:
        return prove_fall(blocks, world)

    def wait_for_rest(self, scene: Scene, doubted: bool) -> Rest:
        return QuickWait(scene).until_rest(doubted)


QUICK = Quick(longest_step=LONG, compiled=True, groups=True, isolates=True)


class QuickWait(Wait):
    """Its steps grow as what is left to happen gets slower.

    Long steps damp a sway, so none is taken during the first swing. Once the sway has turned back
    it can only lose energy, and is left to die in the longest.
    """

    _first_retry = 3 * RETRY  # A sway is nearly as wide as it was until then.
    _outward: Floats | None = None
    _has_turned = False

    def _step(self, waited: float) -> None:
        scene = self._scene
        is_fine = scene.world.mode.longest_step == FINE and waited < FINE_WAIT
        if is_fine or (
            self._in_play is None and waited < FIRST_SWING and scene.speed() > rest.IMPACT_SPEED
        ):
            rest.run(scene, COARSE)
        elif waited < FIRST_SWING:
            scene.step(COARSE)
        elif self._in_play is not None:
            rest.stride(scene, LONG, shortest=COARSE)
        elif waited > scene.world.wait + STEADYING_TIME:
            scene.step(PATIENT)
        else:
            if self._outward is None:
                self._outward = scene.velocity[:, :3].copy()
            self._has_turned |= bool(np.vdot(self._outward, scene.velocity[:, :3]) < 0)
            if self._has_turned:
                rest.stride(scene, LULL)
            elif scene.start.top.max() > TALL:
                scene.step(COARSE)
            else:
                rest.stride(scene, LONG)

    def _rehearse_a_moment(self, waited: float) -> None:
        scene = self._scene
        if waited < FINE_REHEARSAL:
            super()._rehearse_a_moment(waited)
        elif waited < scene.world.wait:
            scene.step(PATIENT, round(GLANCE / PATIENT))
        else:
            rest.stride(scene, LULL)
