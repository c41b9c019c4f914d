"""Weights files, which name their game, its options and layout, and their network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from teeter.agents.array_files import Versioned, read_arrays, write_arrays
from teeter.agents.networks.architecture import MAX_WIDTH, Architecture, MisfitError
from teeter.agents.policy import Policy
from teeter.agents.saved import POLICY_FILE
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.registry import split_id
from teeter.envs.errors import InputError, about
from teeter.envs.files import Record
from teeter.envs.spaces.sight import FEATURES, Level, Sight

FORMAT_VERSION = 2
MAX_MEGABYTES = 256


class StoredNetwork(Record):
    name: str
    width: int = Field(ge=1, le=MAX_WIDTH)
    observation: Level = FEATURES.observation
    picture_size: tuple[int, int] | None = None

    @staticmethod
    def of(policy: Policy) -> "StoredNetwork":
        its = policy.architecture
        return StoredNetwork(name=its.name, width=its.width, **its.sight._asdict())

    def architecture(self, named: Sequence[Architecture]) -> Architecture:
        sight = Sight(self.observation, self.picture_size)
        return Architecture.stored(self.name, self.width, named).seeing(sight)


class _Metadata(Versioned):
    game: str
    options: dict[str, Any]
    layout: dict[str, list[str]]
    steps: int
    network: StoredNetwork


def check_size(policy: Policy) -> None:
    """Refuse to train what could not be read back."""
    megabytes = sum(array.nbytes for array in policy.weights.values()) / 2**20
    if megabytes > MAX_MEGABYTES - 1:
        raise InputError(
            f"the network {policy.architecture} has {megabytes:.0f} MB of weights, and a weights "
            f"file can be at most {MAX_MEGABYTES} MB"
        )


def write_policy(path: Path, policy: Policy, game: Game, steps: int) -> None:
    metadata = _Metadata(
        format_version=FORMAT_VERSION,
        game=str(game.id),
        options=game.stored_options(),
        layout=game.layout.signature(),
        steps=steps,
        network=StoredNetwork.of(policy),
    )
    write_arrays(path, policy.weights, metadata)


def read_policy(path: Path, game: Game, named: Sequence[Architecture] = ()) -> Policy:
    """The policy in a weights file or a run folder, if it fits this game."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            raise InputError(f"{path}: not a run folder: it has no {POLICY_FILE}")
        path = path / POLICY_FILE
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{path}: a Stable-Baselines3 .zip holds a pickle, which can run any code, so Teeter "
            "never opens one; if you trust it, load it in Python and give the model as the agent, "
            'as in teeter.evaluate(game, [PPO.load(path), "careful"])'
        )
    weights, metadata = read_arrays(
        path, "weights file", _Metadata, FORMAT_VERSION, MAX_MEGABYTES, upgrade.weights
    )
    with about(path):
        if (name := split_id(metadata.game)[0]) != game.name:
            raise InputError(f"these weights are for {name!r:.40}, not {game.name}")
        policy = Policy(metadata.network.architecture(named), weights)
        game = game.seen_with(policy.architecture.sight)
        if metadata.layout != game.layout.signature():
            raise InputError("these weights were made for other observation fields")
        _try_out(policy, game, metadata.options)
    return policy


def _try_out(policy: Policy, game: Game, trained_with: dict[str, Any]) -> None:
    if policy.architecture.user_class is None:
        policy.network(game)
        return
    from teeter.agents.networks.building import build, check_outputs

    try:
        network = build(policy.architecture, game.layout, policy.weights)
        check_outputs(network, policy.architecture.name, game)
    except MisfitError as error:
        now = game.stored_options()
        others = [f"{k}={v}" for k, v in trained_with.items() if now.get(k) != v]
        hint = f" They were trained with {', '.join(others):.200}." if others else ""
        raise InputError(f"{error}{hint}") from None
