"""Progress on stderr and tables on stdout. Whatever text they are given stays text."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from teeter.envs.render.text import printable
from teeter.experiments.progress import OnProgress

# s. Where stderr is a file, progress is a line this often.
_LOG_PERIOD = 20
# Characters: of the longest cell that always stays on one line, and between two columns.
_NEVER_FOLDED, _GAP = 18, 3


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
    """Columns for which there is no room go into further tables, each with the first again."""
    console = Console()
    if not console.is_terminal:
        console.width = 200
    cells = [[printable(str(cell)) for cell in row] for row in (columns, *rows)]
    console.print(Text(printable(title), style="bold"))
    for shown in _side_by_side(cells, console.width):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for n in shown:
            table.add_column(Text(cells[0][n]), justify="right" if n else "left", overflow="fold")
        for row in cells[1:]:
            table.add_row(*(Text(row[n]) for n in shown))
        console.print(table, "")


def _side_by_side(cells: Sequence[Sequence[str]], room: int) -> Iterator[list[int]]:
    """The numbers of the columns in each table."""
    widths = [min(max(map(cell_len, column)), _NEVER_FOLDED) for column in zip(*cells, strict=True)]
    shown = [0]
    for number in range(1, len(widths)):
        if len(shown) > 1 and sum(widths[n] + _GAP for n in shown) + widths[number] > room:
            yield shown
            shown = [0]
        shown.append(number)
    yield shown
