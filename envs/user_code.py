"""A user's games, agents and networks: importing them by name, and reporting what they raise."""

import os
import re
import sys
import traceback
from dataclasses import dataclass
from importlib import import_module

from teeter.envs.errors import AgentError, InputError, SimulationError, TimeIsUp

# How commands and configs name a class: "module:Class".
CLASS_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")
_NOT_ITS_FAULT = KeyboardInterrupt, TimeIsUp, SimulationError, AgentError


@dataclass
class Blame:
    """A `with` block around a user's code. What that raises is told with its name and traceback.

    Left alone, `StopIteration` would end a series of games, and `sys.exit` the program.
    """

    culprit: str
    unless: tuple[type[Exception], ...] = ()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None and not isinstance(error, _NOT_ITS_FAULT + self.unless):
            story = "".join(traceback.format_exception(error)).rstrip()
            what = traceback.format_exception_only(error)[-1].strip()
            raise AgentError(f"{self.culprit} raised {what}\n{story}") from error


def class_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def is_of_a_script(path: str) -> bool:
    return path.startswith(("__main__:", "__mp_main__:"))


def import_class(path: str, what: str) -> object:
    """Import what a user has named. Nothing that a weights file or a replay names may come here."""
    module, _, name = path.partition(":")
    if os.getcwd() not in sys.path:  # A command also finds modules where it is run, if no others.
        sys.path.append(os.getcwd())
    try:
        with Blame(f'importing {what} "{path}"', unless=(ImportError, AttributeError)):
            return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f'cannot load {what} "{path}": {error}') from error
