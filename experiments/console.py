"""Progress on stderr and tables on stdout. Whatever text they are given stays text."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

# s. Where stderr is a file, progress is a line this often.
_LOG_PERIOD = 20


def printable(text: str) -> str:
    """One line, with no control characters for a terminal to obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """Gives a function to call with the amount done and a note."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = title, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    note = TextColumn("{task.description}", markup=False)
    with Progress(*columns, note, console=console, disable=not console.is_terminal) as progress:
        bar, logged = progress.add_task("", total=total), time.monotonic()

        def show(done: float, text: str) -> None:
            nonlocal logged
            progress.update(bar, completed=done, description=text)
            if not console.is_terminal and time.monotonic() > logged + _LOG_PERIOD:
                logged = time.monotonic()
                console.print(f"{title} {min(done / total, 1):.0%} {text}", soft_wrap=True)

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
