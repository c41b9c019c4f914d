"""From whatever a user gives for an agent to an entrant: a name, and a maker of agents.

The public functions and the commands resolve their agents here, once. All else takes entrants.
"""

import inspect
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, cast

from teeter.agents.networks.architecture import Architecture, Networks, named_networks
from teeter.agents.policy import Policy
from teeter.agents.protocol import (
    Agent,
    AgentFactory,
    AgentLike,
    ObservingPlayer,
    Player,
    PlayerFactory,
    PlayerInEnv,
    UsersClass,
    is_privileged,
)
from teeter.agents.scripted.base import RandomAgent, Scripted
from teeter.agents.text import TextAgent
from teeter.agents.weights import POLICY_FILE, Provenance, SavedPolicy, read_policy
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.single_seat import SingleSeatEnv
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.match import checked_seed
from teeter.envs.errors import InputError, canonical, unknown
from teeter.envs.spaces.layout import Layout
from teeter.envs.spaces.levels import FEATURES, ObservationType
from teeter.envs.user_code import CLASS_PATH, class_path, import_class

BUILT_IN = ("random", "careful", "trained", "search")
# A search's calls of the simulator for each move, unless it is named like "search:64".
BUDGET, MAX_BUDGET = 64, 10_000
# It ends the name of an agent that is given the real game, so every table and file shows it.
PRIVILEGED = " (privileged)"
_TRAINED = Path(__file__).with_name("trained")
_OBJECT_NAME = re.compile(r"\w+ object( \d+)?")
_ESCAPE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


class Entrant(NamedTuple):
    name: str
    factory: AgentFactory
    provenance: Provenance | None = None  # If it plays a weights file.

    @property
    def privileged(self) -> bool:
        return self.name.endswith(PRIVILEGED)

    def called(self, name: str) -> "Entrant":
        """Under another name, which still says whether it is privileged."""
        return self._replace(name=name + PRIVILEGED * self.privileged)


def load(name: AgentLike, env: Any, seed: int = 0, network: Networks = None) -> Agent:
    """An agent for this environment's game and options.

    Args:
        name: "random", "careful", "trained", "search", "style:NAME" or "sample:AGENT"; a run, its
            folder or a weights file; a class or "module:Class", which is made as
            `Class(env, seed)` with an environment that holds only what the mover can know; a torch
            module; a loaded model of Stable-Baselines3's; or an object with `act`, which is given
            back as it is.
        env: From `teeter.make` or `teeter.single_seat`, with or without wrappers.
        seed: Seeds the agent's own choices.
        network: The class, or a list of the classes, that weights of your own network need.

    Raises:
        ValueError: There is no such agent, or it does not fit the game.
    """
    own = unwrapped(env)
    return resolve_agent(name, own.game, named_networks(network)).factory(own, checked_seed(seed))


def unwrapped(env: Any) -> TeeterEnv:
    inner = getattr(env, "unwrapped", None)
    inner = inner.aec if isinstance(inner, SingleSeatEnv) else inner
    if not isinstance(inner, TeeterEnv):
        raise InputError(f"an agent needs an environment from teeter.make, not {env!r:.60}")
    return inner


def resolve_agent(agent: AgentLike, game: Game, networks: Sequence[Architecture] = ()) -> Entrant:
    """Read and check all that the agent needs. `networks` are the user's, which files may name."""
    entrant = _resolved(_unmarked(agent), game, networks)
    factory = entrant.factory
    marked = is_privileged(factory.kind if isinstance(factory, UsersClass) else agent)
    return entrant._replace(name=entrant.name + PRIVILEGED * marked)


def _unmarked(agent: AgentLike) -> AgentLike:
    return agent.removesuffix(PRIVILEGED) if isinstance(agent, str) else agent


def _resolved(agent: AgentLike, game: Game, networks: Sequence[Architecture]) -> Entrant:
    name = agent_name(agent)
    built_in = _built_in_name(agent) if isinstance(agent, str) else None
    if built_in and os.path.exists(f"{agent}/{POLICY_FILE}"):
        warnings.warn(
            f'"{agent}" is the built-in agent; for the run, write ./{agent}', stacklevel=1
        )
    if isinstance(agent, SavedPolicy):
        return Entrant(name, *read_policy(agent.source, game, [agent.architecture]))
    if built_in:
        return _built_in(built_in, game, networks)
    if isinstance(agent, type | TextAgent):
        return Entrant(name, _checked_class(agent, name, game))
    if not isinstance(agent, str | os.PathLike):
        return Entrant(name, _checked_object(agent, game))
    text = os.fspath(agent)
    if path := _existing(text):
        return Entrant(name, *read_policy(path, game, networks))
    upgrade.refuse_agent(text)
    if CLASS_PATH.fullmatch(text):
        return Entrant(name, _checked_class(import_class(text, "agent"), text, game))
    if _OBJECT_NAME.fullmatch(text):
        raise InputError(f'agent "{text}" was an object, which no file can hold; give it again')
    if os.sep in text or Path(text).suffix:
        raise InputError(f"{text}: no such weights file or run folder")
    raise unknown("agent", text, BUILT_IN)


def resolve_agents(
    agents: Sequence[AgentLike], game: Game, network: Networks = None
) -> list[Entrant]:
    """An agent that is given twice is read once, so a run that is still growing is one policy."""
    names, networks = distinct_names(agents), named_networks(network)
    given = by_name(agents).items()
    entrants = {name: resolve_agent(agent, game, networks).called(name) for name, agent in given}
    return [entrants[name] for name in names]


def as_list(agents: AgentLike | Sequence[AgentLike]) -> list[AgentLike]:
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    if not listed:
        raise InputError("give at least one agent")
    return listed  # type: ignore[return-value]


def agent_name(agent: AgentLike) -> str:
    """What results and configs call an agent. Unless it is an object, the name leads back to it."""
    if isinstance(agent, type):
        return class_path(agent)
    if not isinstance(agent, str | os.PathLike):
        return f"{agent.name if isinstance(agent, TextAgent) else type(agent).__name__} object"
    text = os.fsdecode(agent.source if isinstance(agent, SavedPolicy) else agent)
    text = text.removesuffix(PRIVILEGED)
    if built_in := _built_in_name(text):
        return built_in if isinstance(agent, str) else f"./{text}"
    return text.encode(errors="backslashreplace").decode()


def distinct_names(agents: Sequence[AgentLike]) -> list[str]:
    """The agents' names. Another class or object that has the same gets a number after it."""
    names, numbers = [], defaultdict[str, dict[int | None, int]](dict)
    for agent in agents:
        name, is_named = agent_name(agent), isinstance(agent, str | os.PathLike)
        number = numbers[name].setdefault(None if is_named else id(agent), len(numbers[name]) + 1)
        names.append(name if is_named or number == 1 else f"{name} {number}")
    return names


def by_name(agents: Sequence[AgentLike]) -> dict[str, AgentLike]:
    """The agent of each distinct name. A run says more than its path does, so it comes first."""
    given: dict[str, AgentLike] = {}
    for name, agent in zip(distinct_names(agents), agents, strict=True):
        if name not in given or isinstance(agent, SavedPolicy):
            given[name] = agent
    return given


def split_prefix(name: str) -> tuple[str, str]:
    """What stands before the weights in "sample:WEIGHTS" or "search:N:WEIGHTS", and the rest."""
    prefix = re.match(r"(?i)(?:sample:|search:[0-9]+:)?", name)
    return name[: (end := prefix.end() if prefix else 0)], name[end:]


def is_a_name(text: str) -> bool:
    """Whether it names a built-in agent or a class, and so needs no file."""
    kind = canonical(split_prefix(text)[1].partition(":")[0])
    return kind in (*BUILT_IN, "style") or bool(CLASS_PATH.fullmatch(text))


def _built_in_name(text: str) -> str | None:
    """As the code spells it, if the text names a built-in agent. What follows a colon is unchecked.

    "search:Mine", "style:Mine", "sample:Mine" and "trained:Mine" are a user's own classes.
    """
    before, colon, rest = text.partition(":")
    name, rest = canonical(before), rest.strip()
    if not colon:
        return name if name in BUILT_IN else None
    is_a_class = rest.isidentifier() and rest != rest.lower() and not _existing(rest)
    is_ours = {
        "search": not rest.isidentifier(),
        "style": rest == rest.lower(),
        "trained": bool(re.fullmatch(r"v[0-9]{1,3}", rest)),
        "sample": not is_a_class or canonical(rest) in BUILT_IN,
    }
    return f"{name}:{canonical(rest) if name == 'style' else rest}" if is_ours.get(name) else None


def _existing(name: str) -> Path | None:
    """A name holds the bytes of a path that are not UTF-8 as escapes, so that files can hold it."""
    name = os.path.expanduser(name)
    spellings = name, _ESCAPE.sub(lambda byte: chr(int(byte[1], 16)), name)
    return next((Path(path) for path in spellings if os.path.exists(path)), None)


def _built_in(name: str, game: Game, networks: Sequence[Architecture]) -> Entrant:
    kind, colon, rest = name.partition(":")
    if kind == "random":
        return Entrant(name, _Script(RandomAgent, game.obs_type))
    if kind == "careful":
        return Entrant(name, _Script(resolve_name(game.spec.careful)))
    if kind == "style":
        if rest not in game.spec.styles:
            raise unknown("style", rest, game.spec.styles, game.name)
        return Entrant(name, _Script(resolve_name(game.spec.styles[rest])))
    if kind == "trained":
        return Entrant(name, *read_policy(_shipped(game, rest), game))
    if kind == "sample":
        policy, trained_on = _weights(kind, rest, game, networks)
        return Entrant(name, replace(policy, greedy=False), trained_on)
    budget, has_weights, weights = (rest if colon else str(BUDGET)).partition(":")
    if not (budget.isdecimal() and len(budget) < 9 and 1 <= int(budget) <= MAX_BUDGET):
        raise InputError(f'search\'s budget is 1 to {MAX_BUDGET}, as in "search:32"')
    policy, trained_on = (
        _weights(kind, weights, game, networks)
        if has_weights
        else read_policy(_shipped(game), game)
    )
    from teeter.agents.search import Search

    return Entrant(name, Search(policy, int(budget), trained_on.values_score), trained_on)


def _weights(
    prefix: str, name: str, game: Game, networks: Sequence[Architecture]
) -> tuple[Policy, Provenance]:
    """Those that follow "sample:" or "search:N:"."""
    if not (_built_in_name(name) or _existing(name)):
        raise InputError(f"{name}: no such weights file or run folder")
    _, policy, trained_on = _resolved(name, game, networks)
    if not (isinstance(policy, Policy) and trained_on):
        raise InputError(f'"{prefix}:" takes trained, a run or a weights file, not {name!r:.60}')
    return policy, trained_on


def _shipped(game: Game, version: str = "") -> Path:
    if game.spec.trained is None:
        raise InputError(f"no trained policy is shipped for {game.name}")
    if not version:
        return _TRAINED / game.spec.trained
    files = {file.stem.rpartition("_")[2]: file for file in _TRAINED.glob(f"{game.name}_v*")}
    if version not in files:
        raise unknown("version of trained", version, sorted(files), game.name)
    return files[version]


def _checked_class(found: Any, name: str, game: Game) -> AgentFactory:
    if isinstance(found, TextAgent):
        return found
    if not hasattr(found, "act"):
        raise InputError(f'agent "{name}" has no method act(observation)')
    try:
        inspect.signature(found).bind(None, 0)
    except TypeError:
        call = f"{name.partition(':')[2]}(env, seed)"
        raise InputError(f'agent "{name}" must take two arguments: {call}') from None
    lacks_hints = Scripted in getattr(found, "__mro__", ()) and game.obs_type != FEATURES
    return _Script(found) if lacks_hints else UsersClass(found)


def _checked_object(agent: Any, game: Game) -> AgentFactory:
    # Its kind is found by name, since importing Stable-Baselines3 would load torch for everyone.
    bases = [] if hasattr(agent, "act") else [class_path(base) for base in type(agent).__mro__]
    if "torch.nn.modules.module:Module" in bases:
        from teeter.agents.modules import policy_of

        return policy_of(agent, game)
    if "stable_baselines3.common.base_class:BaseAlgorithm" in bases:
        from teeter.agents.networks.sb3_models import Sb3Model

        return Sb3Model.of(agent, game)
    if class_path(type(agent)) == "teeter.agents.networks.sb3_models:Sb3Agent":
        return cast(AgentFactory, agent.model)  # Each game and seat needs a memory of its own.
    if not callable(getattr(agent, "act", None)):
        raise InputError(
            "an agent is a name, a path, a run, a network, or a class or an object with a method "
            f"act(observation), not {agent!r:.60}"
        )
    layout = getattr(agent, "layout", None)
    if isinstance(layout, Layout) and layout.moves != game.layout.moves:
        raise InputError(f'agent "{agent_name(agent)}" was made for another game or other options')
    return SharedObject(agent)


@dataclass(frozen=True)
class _Script(PlayerFactory):
    """A script reads the hints, whatever the other players are shown."""

    kind: Callable[[Game, int], Agent]
    obs_type: ObservationType = FEATURES

    def player(self, game: Game, seed: int) -> Player:
        return ObservingPlayer(self.kind(game.seen_with(self.obs_type), seed), self.obs_type)


@dataclass(frozen=True)
class SharedObject:
    """One object plays every game and seat that it is given."""

    agent: Agent

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        if isinstance(self.agent, PlayerInEnv) and self.agent.env is not env:
            raise InputError('it looks at another environment; give its name, such as "search"')
        return self.agent
