"""What a policy was trained on, and how a game differs from that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teeter.agents.array_files import Versioned, read_arrays
from teeter.agents.saved import POLICY_FILE
from teeter.agents.weights import FORMAT_VERSION, MAX_MEGABYTES
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.materials import spelt_out
from teeter.envs.errors import InputError

# Options that change no position that a policy faces. It ignores rewards and infos, keeps to the
# mask, and observes and places as it was trained to, whatever the table's options are.
_IRRELEVANT = ("reward", "max_turns", "illegal", "info", "observation", "picture_size", "placing")


class _Metadata(Versioned):
    game: str
    options: dict[str, Any]
    steps: int


@dataclass(frozen=True)
class Origin:
    """As a weights file tells it."""

    game: str
    options: dict[str, Any]
    steps: int

    @staticmethod
    def of(path: Path) -> "Origin":
        """From a weights file or a run folder."""
        if path.is_dir() and not (path / POLICY_FILE).exists():
            raise InputError(f"{path}: not a run folder: it has no {POLICY_FILE}")
        file = path / POLICY_FILE if path.is_dir() else path
        _, told = read_arrays(
            file, "weights file", _Metadata, FORMAT_VERSION, MAX_MEGABYTES, upgrade.weights
        )
        return Origin(told.game, told.options, told.steps)

    def options_of_play(self, game: Game) -> dict[str, Any]:
        """Those that matter to how it plays. One that is newer than the file had its default."""
        defaults = game.spec.options().model_dump(mode="json")
        known = (name for name in defaults if name not in _IRRELEVANT)
        return {name: self.options.get(name, defaults[name]) for name in known}

    def other_options(self, game: Game) -> dict[str, Any]:
        """The options in which this game differs, with the values that they had in training."""
        now, then = spelt_out(game.stored_options()), spelt_out(self.options_of_play(game))
        return {name: was for name, was in then.items() if was != now[name]}
