"""The `teeter` command, and its exit status."""

import sys
from collections.abc import Sequence

import typer

from teeter.envs.errors import AgentError, InputError, SimulationError, WorkerError
from teeter.envs.render.text import printable
from teeter.experiments.cli import learning, measuring, trials, watching
from teeter.experiments.cli.running import terminate_as_interrupt

# The flags whose names differ from those of the functions' arguments.
_FLAGS = {"options": "option"}

app = typer.Typer(
    help="Train, compare and watch players of block-stacking games.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(learning.train)
app.command("eval")(learning.evaluate)
app.command("compare")(learning.compare)
app.command("gauntlet")(trials.gauntlet)
app.command("puzzles")(trials.puzzles)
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


def _fail(message: str, status: int) -> int:
    print(f"teeter: {printable(message)}", file=sys.stderr)
    return status
