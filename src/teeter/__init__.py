"""Block-stacking games as multi-agent reinforcement-learning environments.

The names here are public, and docs/interface.md says what they promise. The rest may change.
"""

from teeter import agents, api
from teeter.api import make, save_weights, single_seat, stands, text_seat
from teeter.envs.core.registry import GAMES
from teeter.envs.core.trials import Trials
from teeter.envs.geometry.block import Block
from teeter.envs.physics import mujoco_gl
from teeter.experiments.evaluation.api import evaluate, gauntlet
from teeter.experiments.evaluation.records import GameRecord
from teeter.experiments.evaluation.results import Evaluation
from teeter.experiments.execution.batch import Batch, FinishedGame, Step, batch
from teeter.experiments.recording.api import Recording, record
from teeter.experiments.training.api import train
from teeter.experiments.training.run import Run, Update

__all__ = [
    "GAMES",
    "Batch",
    "Block",
    "Evaluation",
    "FinishedGame",
    "GameRecord",
    "Recording",
    "Run",
    "Step",
    "Trials",
    "Update",
    "agents",
    "batch",
    "evaluate",
    "gauntlet",
    "make",
    "record",
    "save_weights",
    "single_seat",
    "stands",
    "text_seat",
    "train",
]

mujoco_gl.disarm_bad_setting()
api.register()
