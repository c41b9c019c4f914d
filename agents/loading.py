"""From an agent's name to the agent."""

import inspect
import os
import re
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from teeter.agents.protocol import Agent, RandomAgent
from teeter.agents.weights import POLICY_FILE, Policy, read_policy
from teeter.envs.aec import TeeterEnv, checked_seed
from teeter.envs.core.errors import InputError, canonical, unknown
from teeter.envs.single_seat import SingleSeatEnv

Name = str | os.PathLike[str]
Recipe = Callable[[TeeterEnv, int], Agent]

BUILT_IN = ("random", "careful", "trained", "lookahead")
# The trials that `lookahead` makes for a decision, unless it is named like "lookahead:32".
BUDGET, MAX_BUDGET = 8, 10_000
_TRAINED = Path(__file__).with_name("trained")
_CLASS_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")


def load(name: Name, env: Any, seed: int = 0) -> Agent:
    """An agent for this environment's game and options.

    `name` is "random", "careful", "trained", "lookahead", a run folder, a weights file, or
    "module:Class", which is called as `Class(env, seed)`.
    """
    inner = getattr(env, "unwrapped", None)
    inner = inner.aec if isinstance(inner, SingleSeatEnv) else inner
    if not isinstance(inner, TeeterEnv):
        raise InputError(f"an agent needs an environment from teeter.make, not {env!r:.60}")
    return recipe(name, inner)(inner, checked_seed(seed))


def recipe(name: Name, env: TeeterEnv) -> Recipe:
    """A maker of agents. Whatever must be read or checked is done once, here."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name is text or a path, not {name!r:.60}")
    text = os.fspath(name)
    if (
        isinstance(name, str)
        and canonical(text) in BUILT_IN
        and os.path.exists(f"{text}/{POLICY_FILE}")
    ):
        warnings.warn(f'"{text}" is the built-in agent; for the run, write ./{text}', stacklevel=1)
    if isinstance(name, str) and canonical(text) == "random":
        return RandomAgent
    if isinstance(name, str) and canonical(text) == "careful":
        careful: Recipe = import_module(f"teeter.agents.careful.{env.name}").Careful
        return careful
    if isinstance(name, str) and canonical(text) == "trained":
        return _trained(env)
    if isinstance(name, str) and canonical(text.partition(":")[0]) == "lookahead":
        return _lookahead(text, env)
    path = Path(os.path.expanduser(text))
    if text and os.path.exists(path):
        return read_policy(path, env)
    if _CLASS_PATH.fullmatch(text):
        return _imported(text)
    if os.sep in text or path.suffix:
        raise InputError(f"{text}: no such weights file or run folder")
    raise unknown("agent", text, BUILT_IN)


def _trained(env: TeeterEnv) -> Policy:
    if not (file := _TRAINED / f"{env.name}.safetensors").exists():
        raise InputError(f"no trained policy is shipped for {env.name}")
    return read_policy(file, env)


def _lookahead(text: str, env: TeeterEnv) -> Recipe:
    _, colon, budget = (part.strip() for part in text.partition(":"))
    if colon and not (budget.isdecimal() and len(budget) < 9 and 1 <= int(budget) <= MAX_BUDGET):
        raise InputError(f'lookahead\'s budget is 1 to {MAX_BUDGET}, as in "lookahead:32"')
    from teeter.agents.lookahead import Lookahead

    return partial(Lookahead, _trained(env), int(budget or BUDGET))


def _imported(text: str) -> Recipe:
    module_name, _, class_name = text.partition(":")
    if "" not in sys.path:  # A command also finds modules where it is run, if no others.
        sys.path.append("")
    try:
        found: Recipe = getattr(import_module(module_name), class_name)
    except (ImportError, AttributeError) as error:
        raise InputError(f'cannot load agent "{text}": {error}') from error
    if not hasattr(found, "act"):
        raise InputError(f'agent "{text}" has no method act(observation)')
    try:
        inspect.signature(found).bind(None, 0)
    except TypeError:
        raise InputError(
            f'agent "{text}" must take two arguments: {class_name}(env, seed)'
        ) from None
    return found
