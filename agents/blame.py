"""Whatever a user's agent or network raises is reported with its name and its traceback."""

import traceback
from dataclasses import dataclass

from teeter.envs.errors import AgentError, SimulationError, TimeIsUp

_NOT_ITS_FAULT = KeyboardInterrupt, TimeIsUp, SimulationError, AgentError


@dataclass
class Blame:
    """A `with` block around a user's code.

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
