"""What training tells its caller, as it goes and at the end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from teeter.agents.loading import load
from teeter.agents.networks.inference import NetworkAgent
from teeter.agents.weights import POLICY_FILE, SavedPolicy
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.spaces.layout import Observation


@dataclass(frozen=True)
class Update:
    """What a callback hears after each update."""

    steps: int  # Decisions so far, in the whole run.
    updates: int
    figures: dict[str, float]  # The new point of each curve, by its tag.


# Training stops if it returns False.
Callback = Callable[[Update], bool | None]


@dataclass(frozen=True)
class Run(SavedPolicy):
    """What `teeter.train` returns. It is an agent, and `os.fspath` gives its folder."""

    game: Game = field(repr=False)
    updates: int
    games: int
    # Games that MuJoCo could not simulate, and that were left out.
    dropped: int
    rating: float
    # The learner's recent share of the points against each fixed opponent.
    against: dict[str, float]
    # Whether it has reached its `steps`, and whether Ctrl-C stopped it.
    finished: bool
    interrupted: bool
    timing: dict[str, float] = field(repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        """The run, as `teeter train --json` prints it."""
        names = "steps updates games dropped rating against finished interrupted timing"
        head = {"game": str(self.game.id), "policy": str(self.folder / POLICY_FILE)}
        return head | {name: getattr(self, name) for name in names.split()}

    def act(self, observation: Observation) -> int:
        """Its likeliest action in the game that it trained on. For other options, `load` it."""
        return self._agent.act(observation)

    def predict(self, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
        """The probabilities (n, actions), and the values (n,) for whoever is to move."""
        return self._agent.predict(observations)

    @cached_property
    def _agent(self) -> NetworkAgent:
        return cast(NetworkAgent, load(self, TeeterEnv(self.game)))


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C, passed on once the run is saved."""

    def __init__(self, run: Run) -> None:
        super().__init__(f"{run.folder} is saved, and can be resumed")
        self.run = run
