"""`full`, the reference: MuJoCo simulates every block in fine steps, until all is at rest."""

from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.laws import FINE
from teeter.envs.physics.proof import prove_rest
from teeter.envs.physics.scene import Mode, Rest, Scene, World
from teeter.envs.physics.wait import Wait


class Full(Mode):
    def prove_rest(self, blocks: Structure, world: World) -> None:
        """It takes nothing on trust."""

    def prove_fall(self, blocks: Structure, world: World) -> None:
        """Nor that."""

    def wait_for_rest(self, scene: Scene, doubted: bool) -> Rest:
        """A slender stack that is about to fall can be calm too, so a proof has a veto."""
        rest.settle(scene)
        calm = scene.structure, scene.world, scene.velocity, scene.grip
        if scene.fallen() or prove_rest(*calm, doubted=True):
            return scene.as_it_is()
        return Wait(scene).until_rest(doubted=True)


FULL = Full(longest_step=FINE, compiled=False, groups=False, isolates=False)
