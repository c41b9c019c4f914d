"""What the loop asks of an algorithm. Each has a file like `ppo.py`, and a line in `ALGORITHMS`."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Arrays
from teeter.envs.errors import unknown
from teeter.experiments.training.episodes import Collector
from teeter.experiments.training.state import RunState

if TYPE_CHECKING:
    from teeter.experiments.training.learner import Learner

ALGORITHMS = {
    "ppo": "teeter.experiments.training.ppo:PPO",
    "search": "teeter.experiments.training.expert_iteration:ExpertIteration",
}


class Learned(NamedTuple):
    figures: dict[str, float]  # New points of curves, by their tags.
    memory: Arrays  # What the next update finds in its state.


class Algorithm(ABC):
    """It changes the learner's weights. Whatever else must outlast an update goes in its memory.

    The memory is saved with the run, so an algorithm that keeps to that resumes exactly.
    """

    # Plays the learner's seats, on the workers.
    collector: type[Collector]

    def __init__(self, config: TrainingConfig, learner: "Learner") -> None:
        self.config, self.learner = config, learner

    @abstractmethod
    def update(self, samples: Arrays, state: RunState, seed: int) -> Learned:
        """Learn from the samples of the games that were played in this state, which stays as it is.

        Each array has a row for each sample. All chance must follow from the seed.
        """


def decay(half_life: int | None, steps: int) -> float:
    return float(0.5 ** (steps / half_life)) if half_life else 1.0


def find_algorithm(name: str) -> type[Algorithm]:
    if name not in ALGORITHMS:
        raise unknown("algorithm", name, ALGORITHMS)
    found: type[Algorithm] = resolve_name(ALGORITHMS[name])
    return found
