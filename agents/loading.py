"""From whatever a user gives for an agent to the agent."""

import inspect
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from teeter.agents.classes import CLASS_PATH, class_path, import_class
from teeter.agents.eyes import ReadingFeatures
from teeter.agents.names import BUILT_IN, STYLE, agent_name, built_in_name, path_named
from teeter.agents.networks.architecture import Architecture, Networks, named_networks
from teeter.agents.protocol import Agent, AgentFactory, AgentLike
from teeter.agents.saved import POLICY_FILE, SavedPolicy
from teeter.agents.scripted.base import RandomAgent, Scripted
from teeter.agents.weights import read_policy
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.single_seat import SingleSeatEnv
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.match import checked_seed
from teeter.envs.errors import InputError, unknown
from teeter.envs.spaces.layout import Layout
from teeter.envs.spaces.sight import FEATURES

# The trials that a search makes for a decision, unless it is named like "search:64".
BUDGET, MAX_BUDGET = 32, 10_000
_TRAINED = Path(__file__).with_name("trained")
_OBJECT_NAME = re.compile(r"\w+ object( \d+)?")


def load(name: AgentLike, env: Any, seed: int = 0, network: Networks = None) -> Agent:
    """An agent for this environment's game and options.

    Args:
        name: "random", "careful", "trained", "search" or "style:NAME"; a run, its
            folder or a weights file; a class or "module:Class", which is made as
            `Class(env, seed)`; a loaded model of Stable-Baselines3's; or an object with `act`,
            which is given back as it is.
        env: From `teeter.make` or `teeter.single_seat`, with or without wrappers.
        seed: Seeds the agent's own choices.
        network: The class, or a list of the classes, that weights of your own network need.

    Raises:
        ValueError: There is no such agent, or it does not fit the game.
    """
    inner = getattr(env, "unwrapped", None)
    inner = inner.aec if isinstance(inner, SingleSeatEnv) else inner
    if not isinstance(inner, TeeterEnv):
        raise InputError(f"an agent needs an environment from teeter.make, not {env!r:.60}")
    return agent_factory(name, inner.game, named_networks(network))(inner, checked_seed(seed))


def agent_factory(
    agent: AgentLike, game: Game, networks: Sequence[Architecture] = ()
) -> AgentFactory:
    """A maker of agents. Whatever must be read or checked is done once, here."""
    if isinstance(agent, SavedPolicy):
        return read_policy(agent.source, game, [agent.architecture])
    if isinstance(agent, str) and (built_in := _built_in(agent, game, networks)):
        return built_in
    if isinstance(agent, type):
        return _checked_class(agent, class_path(agent), game)
    if not isinstance(agent, str | os.PathLike):
        return _checked_object(agent, game)
    text = os.fspath(agent)
    path = Path(path_named(text))
    if text and os.path.exists(path):
        return read_policy(path, game, networks)
    upgrade.refuse_agent(text)
    if CLASS_PATH.fullmatch(text):
        return _checked_class(import_class(text, "agent"), text, game)
    if _OBJECT_NAME.fullmatch(text):
        raise InputError(f'agent "{text}" was an object, which no file can hold; give it again')
    if os.sep in text or path.suffix:
        raise InputError(f"{text}: no such weights file or run folder")
    raise unknown("agent", text, BUILT_IN)


def weights_of(agent: AgentLike, game: Game) -> Path | None:
    """The file or the run folder whose weights an agent plays, if it plays any of Teeter's."""
    if isinstance(agent, SavedPolicy):
        return agent.source
    if isinstance(agent, str) and (name := built_in_name(agent)):
        return _guide(name, game) if name.partition(":")[0] in ("trained", "search") else None
    if isinstance(agent, str | os.PathLike) and os.path.exists(
        path := path_named(os.fspath(agent))
    ):
        return Path(path)
    return None


def _built_in(text: str, game: Game, networks: Sequence[Architecture]) -> AgentFactory | None:
    if (name := built_in_name(text)) is None:
        return None
    if os.path.exists(f"{text}/{POLICY_FILE}"):
        warnings.warn(f'"{text}" is the built-in agent; for the run, write ./{text}', stacklevel=1)
    if name == "random":
        return RandomAgent
    if name == "careful":
        return _script(resolve_name(game.spec.careful), game)
    if name.startswith(STYLE):
        if (style := name.removeprefix(STYLE)) not in game.spec.styles:
            raise unknown("style", style, game.spec.styles, game.name)
        return _script(resolve_name(game.spec.styles[style]), game)
    if name == "trained":
        return read_policy(_guide(name, game), game)
    return _planner(name, game, networks)


def _guide(name: str, game: Game) -> Path:
    """The weights that are named after a planner's budget, or else the shipped ones."""
    for named in name.split(":", 2)[2:]:
        if not (named and os.path.exists(path := path_named(named))):
            raise InputError(f"{named}: no such weights file or run folder")
        return Path(path)
    if game.spec.trained is None:
        raise InputError(f"no trained policy is shipped for {game.name}")
    return _TRAINED / game.spec.trained


def _planner(name: str, game: Game, networks: Sequence[Architecture]) -> AgentFactory:
    kind, *given = name.split(":", 2)
    budget = given[0] if given else str(BUDGET)
    if not (budget.isdecimal() and len(budget) < 9 and 1 <= int(budget) <= MAX_BUDGET):
        raise InputError(f'{kind}\'s budget is 1 to {MAX_BUDGET}, as in "{kind}:32"')
    policy = read_policy(_guide(name, game), game, networks)
    return partial(resolve_name("teeter.agents.search.tree:Search"), policy, int(budget))


def _script(script: AgentFactory, game: Game) -> AgentFactory:
    return script if game.sight == FEATURES else ReadingFeatures(script)


def _checked_class(found: Any, name: str, game: Game) -> AgentFactory:
    if not hasattr(found, "act"):
        raise InputError(f'agent "{name}" has no method act(observation)')
    try:
        inspect.signature(found).bind(None, 0)
    except TypeError:
        call = f"{name.partition(':')[2]}(env, seed)"
        raise InputError(f'agent "{name}" must take two arguments: {call}') from None
    factory: AgentFactory = found
    return _script(factory, game) if Scripted in getattr(found, "__mro__", ()) else factory


def _checked_object(agent: Any, game: Game) -> AgentFactory:
    if _is_of_sb3(agent) and not hasattr(agent, "act"):
        from teeter.agents.networks.sb3_models import Sb3Model

        return Sb3Model.of(agent, game)
    if not callable(getattr(agent, "act", None)):
        raise InputError(
            "an agent is a name, a path, a run, or a class or an object with a method "
            f"act(observation), not {agent!r:.60}"
        )
    layout = getattr(agent, "layout", None)
    if isinstance(layout, Layout) and layout.moves != game.layout.moves:
        raise InputError(f'agent "{agent_name(agent)}" was made for another game or other options')
    return SharedObject(agent)


def _is_of_sb3(agent: object) -> bool:
    """Found without importing Stable-Baselines3, which would load torch for everyone."""
    base = "stable_baselines3.common.base_class:BaseAlgorithm"
    return any(class_path(kind) == base for kind in type(agent).__mro__)


@dataclass(frozen=True)
class SharedObject:
    """One object plays every game and seat that it is given."""

    agent: Agent

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        if getattr(self.agent, "plans_in", env) is not env:
            raise InputError('this planner sees another environment; give its name, as "search"')
        return self.agent
