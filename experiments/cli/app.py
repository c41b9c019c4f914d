"""The `teeter` command, and its exit status."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer

from teeter.envs.errors import AgentError, InputError, SimulationError, WorkerError
from teeter.envs.render.text import printable
from teeter.experiments.cli import evaluating, learning, measuring, watching

# The flags whose names differ from those of the functions' arguments.
_FLAGS = {"options": "option"}
# s. `timeout` signals the command and then its whole group, which must not break into the saving.
_ECHO = 1.0

app = typer.Typer(
    help="Train, compare and watch players of block-stacking games.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(learning.train)
app.command("eval")(evaluating.evaluate)
app.command("compare")(evaluating.compare)
app.command("gauntlet")(evaluating.gauntlet)
app.command("puzzles")(evaluating.puzzles)
app.command("plot")(learning.plot_curves)
app.command("record")(watching.record)
app.command("replay")(watching.replay)
app.command("play")(watching.play)
app.command("bench")(measuring.bench)
app.command("validate")(measuring.validate)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line and status 2, and any other failure status 1."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with terminate_as_interrupt():
            return int(app(arguments, "teeter", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except InputError as error:
        flag = _FLAGS.get(error.argument, error.argument)
        return _fail(f"{error.message} --{flag}" if flag else error.message, 2)
    except AgentError as error:
        print("teeter:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return 1
    except (OSError, SimulationError, WorkerError) as error:
        return _fail(str(error), 1)
    except (ImportError, SystemError) as error:  # What compiled modules make of a Ctrl-C.
        if isinstance(error.__cause__, KeyboardInterrupt):
            return 130
        raise


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Schedulers and `timeout` send SIGTERM, which should save and tidy up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():  # No other hears signals.
        yield
        return
    heard = -math.inf

    def interrupt(*arguments: object) -> None:
        nonlocal heard
        last, heard = heard, time.monotonic()
        if heard > last + _ECHO:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(message: str, status: int) -> int:
    print(f"teeter: {printable(message)}", file=sys.stderr)
    return status
