"""How bad input is reported."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line that says why."""


class SimulationError(RuntimeError):
    """MuJoCo could not simulate a scene, so there is no result to report."""


class WorkerError(RuntimeError):
    """Workers keep dying, or their cluster is gone."""


class GraphicsError(RuntimeError):
    """This machine cannot draw. The message says what to install."""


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
