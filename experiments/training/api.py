"""`teeter.train`."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import cache
from numbers import Real
from typing import Any

from teeter.agents.loading import PRIVILEGED, Entrant, by_name, distinct_names, resolve_agent
from teeter.agents.networks.architecture import (
    DEFAULT_WIDTH,
    Architecture,
    Networks,
    listed,
    named_networks,
)
from teeter.agents.protocol import AgentLike
from teeter.agents.weights import SavedPolicy
from teeter.configs.loading import Keys, in_sections, resolve
from teeter.configs.training import SECTION_OF, NetworkSettings
from teeter.envs.core.registry import find_id, load_spec
from teeter.envs.errors import InputError, about
from teeter.envs.files import checked_path
from teeter.envs.user_code import is_of_a_script
from teeter.experiments.execution.runner import Runner
from teeter.experiments.progress import OnProgress, checked_progress
from teeter.experiments.training.run import Callback, Run


def train(
    game: str,
    out: str | os.PathLike[str],
    *,
    options: Mapping[str, object] | None = None,
    network: Networks | Mapping[str, object] = None,
    config: str | os.PathLike[str] | None = None,
    against: AgentLike | None = None,
    minutes: float | None = None,
    resume: bool = False,
    workers: int | None = 1,
    cluster: str | None = None,
    callback: Callback | None = None,
    progress: OnProgress | None = None,
    **keys: Any,
) -> Run:
    """Train a policy by self-play, until it has made `steps` decisions or is stopped.

    Args:
        game: As for `teeter.make`.
        out: A new or empty folder for the run.
        options: The game's options.
        network: "rows", "attention", "pixels", or your own `torch.nn.Module` as its class or
            "module:Class". It is made as `Net(layout)`, and maps a batch of observations, and of
            pictures if there are any, to `(logits, values)`. Of a list, the first is trained, and
            the others open opponents' weights.
        config: A TOML file. It overrides the game's preset, and the keywords override both.
        against: Train a best response, in which every game is against this agent.
        minutes: Stop after this long.
        resume: Go on with the run in `out`.
        workers: Processes that play. One means this process, and None one for each core.
        cluster: The address of a Dask scheduler, whose workers then play.
        callback: Called with an `Update` after each one. If it returns False, training stops.
        progress: Called often with the share that is done, and a note.
        **keys: Any key of a config, such as `steps=50_000`, or a section, such as
            `ppo={"epochs": 2}`. Where a key takes an agent, a run, class or object will do.

    Returns:
        The run, which can be given wherever an agent is asked for.

    Raises:
        ValueError: An argument cannot be used. Nothing has been written then.
        KeyboardInterrupt: On Ctrl-C, once the last whole update is saved.
        RuntimeError: An agent raised something, the workers keep dying, or
            MuJoCo cannot simulate half of the games.
    """
    from teeter.experiments.training.run_folder import RunFolder

    limit, progress = 60 * checked_minutes(minutes), checked_progress(progress)
    if callback is not None and not callable(callback):
        raise InputError(f"callback is a function that takes an Update, not {callback!r:.60}")
    folder, runner = RunFolder(checked_path(out, "out")), Runner(workers, cluster, limit)
    files = [] if config is None else [checked_path(config, "config")]
    given = {"options": options, "network": network}
    keys = in_sections(keys | {name: value for name, value in given.items() if value is not None})
    networks, (rival, agents_given) = _name_network(keys["network"]), _name_agents(keys, against)
    with ExitStack() as held:
        if resume:
            load_spec(find_id(game))  # The folder opens only for a game that the user has named.
            folder.check_used()
            held.enter_context(folder.locked())
            files.insert(0, folder.config)
        resolved = resolve(game, files, keys, rival)
        if not resume:
            folder.check_unused()
        networks.append(_architecture(resolved.network, networks))
        architecture = networks[-1].seeing((final := resolved.game_at()).obs_type)
        runs = {n: [a.architecture] for n, a in agents_given.items() if isinstance(a, SavedPolicy)}
        networks_by_agent = defaultdict(lambda: networks, runs)

        @cache  # Each is read once, so a run that is still growing is one policy.
        def agents(name: str) -> Entrant:
            name = name.removesuffix(PRIVILEGED)  # As the league knows it.
            return resolve_agent(agents_given.get(name, name), final, networks).called(name)

        held.enter_context(runner)
        from teeter.experiments.training.loop import Trainer
        from teeter.experiments.training.start import first_state

        state = folder.last_state(resolved, architecture, networks_by_agent) if resume else None
        with about(folder.path) if state else nullcontext():
            state = state or first_state(resolved, architecture, agents)
            trainer = Trainer(resolved, folder, state, agents, runner, progress)
        if not resume:
            held.enter_context(folder.locked())
            folder.check_unused()  # Another run may have come and gone since the first look.
        return trainer.train(limit, callback)


def checked_minutes(minutes: object, name: str = "minutes") -> float:
    """None means no limit."""
    if minutes is None:
        return math.inf
    if isinstance(minutes, bool) or not (
        isinstance(minutes, Real) and 0 < float(minutes) < math.inf
    ):
        raise InputError(f"{name} must be above 0, not {minutes!r:.60}")
    return float(minutes)


def _name_network(section: Keys) -> list[Architecture]:
    """The networks that were given. The first one's name, which a file can hold, replaces them."""
    given = listed(section.pop("architecture", None))
    networks = named_networks(given)
    if given:
        section["architecture"] = given[0] if isinstance(given[0], str) else networks[0].name
    return networks


def _name_agents(keys: Keys, against: AgentLike | None) -> tuple[str | None, dict[str, AgentLike]]:
    """Names replace the agents in the keys. It gives the rival's name, and each name's agent."""
    rival: list[Any] = [against]
    places: list[tuple[Any, Any]] = [(rival, 0)] * (against is not None)
    for key in ("opponents", "baselines"):
        if isinstance((section := keys[SECTION_OF[key]]).get(key), list | tuple):
            section[key] = list(section[key])
            places += [(section[key], number) for number in range(len(section[key]))]
    # Like objects are numbered in this order, so a resumed run need not be given these two.
    for key in ("start_from", "teacher"):
        if keys["warm_start"].get(key) is not None:
            places.append((keys["warm_start"], key))
    agents = [holder[at] for holder, at in places]
    for (holder, at), name in zip(places, distinct_names(agents), strict=True):
        holder[at] = name
    return rival[0], by_name(agents)


def _architecture(settings: NetworkSettings, networks: Sequence[Architecture]) -> Architecture:
    """The learner's network, which perhaps only a config has named."""
    given = networks[0].user_class if networks else None
    try:
        architecture = Architecture.of(given or settings.architecture, settings.width)
    except InputError:
        if not is_of_a_script(settings.architecture):
            raise
        raise InputError(
            f'the network "{settings.architecture}" was defined in another script or notebook; '
            "name that class with",
            "network",
        ) from None
    if architecture.user_class and settings.width != DEFAULT_WIDTH:
        raise InputError(f"width is for the built-in networks, and {architecture} sets its own")
    return architecture
