"""What results and configs call an agent."""

import os
import re

from teeter.agents.classes import class_path
from teeter.agents.protocol import AgentLike
from teeter.agents.saved import SavedPolicy
from teeter.envs.errors import canonical

BUILT_IN = ("random", "careful", "trained", "search")
# What comes before the name of one of the gauntlet's scripts.
STYLE = "style:"
_ESCAPE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def agent_name(agent: AgentLike) -> str:
    """Unless the agent is an object, the name leads back to it."""
    if isinstance(agent, type):
        return class_path(agent)
    if not isinstance(agent, str | os.PathLike):
        return f"{type(agent).__name__} object"
    text = os.fsdecode(agent.source if isinstance(agent, SavedPolicy) else agent)
    if built_in := built_in_name(text):
        return built_in if isinstance(agent, str) else f"./{text}"
    return text.encode(errors="backslashreplace").decode()


def path_named(name: str) -> str:
    """A name holds the bytes of a path that are not UTF-8 as escapes, so that files can hold it."""
    name = os.path.expanduser(name)
    return name if os.path.exists(name) else _ESCAPE.sub(lambda byte: chr(int(byte[1], 16)), name)


def built_in_name(text: str) -> str | None:
    """As the code spells it, if the text names a built-in agent. What follows a colon is unchecked.

    A user's own folder "search", and classes such as "search:Mine" and "style:Mine", come first.
    """
    before, colon, rest = text.partition(":")
    name, rest = canonical(before), rest.strip()
    if not colon:
        is_users = name == "search" and os.path.exists(text)
        return name if name in BUILT_IN and not is_users else None
    is_ours = {"search": not rest.isidentifier(), "style": rest == rest.lower()}
    return f"{name}:{canonical(rest) if name == 'style' else rest}" if is_ours.get(name) else None
