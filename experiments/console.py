"""Progress on stderr and tables on stdout. Whatever text they are given stays text."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from teeter.envs.render.text import printable
from teeter.experiments.progress import OnProgress

# s. Where stderr is a file, progress is a line this often.
_LOG_PERIOD = 20


@contextmanager
def progress_bar(title: str) -> Iterator[OnProgress]:
    """A bar that shows from the first report on, so that an early error stands alone."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = title, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    note = TextColumn("{task.description}", markup=False)
    progress = Progress(*columns, note, console=console)
    with ExitStack() as shown:
        bar, logged = progress.add_task("", total=1), time.monotonic()

        def show(done: float, text: str) -> None:
            nonlocal logged
            if console.is_terminal and not progress.live.is_started:
                shown.enter_context(progress)
            progress.update(bar, completed=done, description=printable(text))
            if not console.is_terminal and time.monotonic() > logged + _LOG_PERIOD:
                logged = time.monotonic()
                console.print(f"{title} {min(done, 1):.0%} {printable(text)}", soft_wrap=True)

        yield show


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for number, column in enumerate(columns):
        table.add_column(Text(column), justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(Text(printable(title), style="bold"), table, "")
