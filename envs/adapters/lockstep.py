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
# It gives an answer for each observation. Equal judges share a batch.
Judge = Callable[[Sequence[Observation]], Sequence[Any]]


class Query(NamedTuple):
    judge: Judge
    observation: Observation


Play = Generator[Query, Any, Outcome]


class Actor(Protocol):
    def act(self, observation: Observation) -> int: ...


class BatchedAgent(ABC):
    """An agent that can wait for its network's answer, while other games go on."""

    @abstractmethod
    def decide(self, observation: Observation) -> Play[int]: ...

    def act(self, observation: Observation) -> int:
        return alone(self.decide(observation))


def ask(agent: Actor, observation: Observation) -> Play[int]:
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
        waiting: defaultdict[Judge, dict[int, Observation]] = defaultdict(dict)
        for number, answer in answers.items():
            try:
                judge, observation = running[number].send(answer)
            except StopIteration as end:
                outcomes[number] = end.value
            else:
                waiting[judge][number] = observation
        answers = {}
        for judge, batch in waiting.items():
            answers.update(zip(batch, judge(list(batch.values())), strict=True))
    return [outcomes[number] for number in range(len(running))]


def alone(play: Play[Outcome]) -> Outcome:
    return together([play])[0]
