"""Many games in progress at once, so that one call of a network serves them all.

Whatever plays a game is written as a generator. Where it needs a network, it yields a `Query` and
is sent the answer. `together` runs many of them, and gathers their queries into batches.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from teeter.envs.spaces.layout import Observation

Outcome = TypeVar("Outcome")
# It gives an answer for each observation. Equal evaluators share a batch.
Evaluator = Callable[[Sequence[Observation]], Sequence[Any]]


class Query(NamedTuple):
    evaluator: Evaluator
    observation: Observation


Play = Generator[Query, Any, Outcome]


class Agent(Protocol):
    def act(self, observation: Observation) -> int:
        """An action that the observation's mask allows."""


class BatchedAgent(ABC):
    """An agent that can wait for its network's answer, while other games go on."""

    @abstractmethod
    def decide(self, observation: Observation) -> Play[int]: ...

    def act(self, observation: Observation) -> int:
        return alone(self.decide(observation))


def ask(agent: Agent, observation: Observation) -> Play[int]:
    """Any agent's action."""
    if isinstance(agent, BatchedAgent):
        return (yield from agent.decide(observation))
    return agent.act(observation)


def together(plays: Iterable[Play[Outcome]]) -> list[Outcome]:
    """Run these to their ends, and give their outcomes in order.

    A play that never needs a network runs to its end before the next one starts.
    """
    running = list(plays)
    outcomes: dict[int, Outcome] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(running)))
    while answers:
        waiting: defaultdict[Evaluator, dict[int, Observation]] = defaultdict(dict)
        for number, answer in answers.items():
            try:
                evaluator, observation = running[number].send(answer)
            except StopIteration as end:
                outcomes[number] = end.value
            else:
                waiting[evaluator][number] = observation
        answers = {}
        for evaluator, batch in waiting.items():
            answers.update(zip(batch, evaluator(list(batch.values())), strict=True))
    return [outcomes[number] for number in range(len(running))]


def alone(play: Play[Outcome]) -> Outcome:
    return together([play])[0]
