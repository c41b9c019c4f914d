"""The physics modes, by the values of the option `physics`."""

from teeter.envs.physics.full import FULL
from teeter.envs.physics.quick import QUICK
from teeter.envs.physics.scene import Mode
from teeter.envs.physics.table import Physics

MODES: dict[Physics, Mode] = {"quick": QUICK, "full": FULL}
