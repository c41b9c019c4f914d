"""How bad input is reported."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line that says why.

    If an `argument` would mend it, the message ends where that argument's name belongs. The
    command line spells the name as a flag.
    """

    def __init__(self, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.message, self.argument = message, argument

    def __str__(self) -> str:
        return f"{self.message} the argument {self.argument}" if self.argument else self.message


class SimulationError(RuntimeError):
    """MuJoCo could not simulate a scene, so there is no result to report."""


class WorkerError(RuntimeError):
    """Workers keep dying, or their cluster is gone."""


class AgentError(RuntimeError):
    """A user's agent or network raised something. The message names it, and has the traceback.

    It holds only text, so that it reaches the caller from any worker.
    """


class TimeIsUp(BaseException):
    """Work was cut short at its deadline. Like Ctrl-C, it passes an agent's `except Exception`."""


def canonical(name: str) -> str:
    """A name as the code spells it, however it was typed."""
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def unknown(kind: str, name: object, known: Iterable[str], owner: str = "") -> InputError:
    """The error for a name that is none of the known ones, with the nearest that is."""
    names = list(known)
    nearest = difflib.get_close_matches(canonical(str(name)), names, n=1)
    hint = f'did you mean "{nearest[0]}"?' if nearest else f"choose from {', '.join(names)}"
    where = f" for {owner}" if owner else ""
    return InputError(f'unknown {kind} "{name}"{where}; {hint}')


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put what an `InputError` is about, such as a file, in front of its message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error.message}", error.argument) from error.__cause__
