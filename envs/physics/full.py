"""`full`, the reference: MuJoCo simulates every block in fine steps, until all is at rest."""

from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.laws import FINE
from teeter.envs.physics.scene import Mode, Rest, Scene, World


class Full(Mode):
    def prove_rest(self, blocks: Structure, world: World) -> None:
        """It takes nothing on trust."""

    def wait_for_rest(self, scene: Scene, doubted: bool) -> Rest:
        rest.settle(scene)
        return scene.as_it_is()


FULL = Full(longest_step=FINE, compiled=False, groups=False, isolates=False)
