"""Saying so when a policy plays other options than it was trained on."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from teeter.agents.loading import weights_of
from teeter.agents.names import agent_name
from teeter.agents.origins import Origin
from teeter.agents.protocol import AgentLike
from teeter.envs.core.game import Game
from teeter.envs.core.materials import spelt_out

# By the agent's name: the options that differ, with the values that they had in its training.
OtherOptions = dict[str, dict[str, Any]]


def other_options(agents: Iterable[AgentLike], game: Game) -> OtherOptions:
    paths = {agent_name(agent): weights_of(agent, game) for agent in agents}
    found = {name: Origin.of(path).other_options(game) for name, path in paths.items() if path}
    return {name: options for name, options in found.items() if options}


def in_words(others: OtherOptions, game: Game) -> list[str]:
    """A sentence for all the agents that were trained alike."""
    now, alike = spelt_out(game.stored_options()), defaultdict(list)
    for name, was in others.items():
        alike[as_typed(was), as_typed({option: now[option] for option in was})].append(name)
    return [
        f"Note: {', '.join(names)} played with {played}, but trained with {trained}."
        for (trained, played), names in alike.items()
    ]


def as_typed(options: Mapping[str, Any]) -> str:
    """Options as `--option` takes them. A long value is cut short."""
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in options.items()}
    texts = {k: "None" if text == "null" else text for k, text in texts.items()}
    return ", ".join(f"{k}={text:.60}{'...' * (len(text) > 60)}" for k, text in texts.items())
