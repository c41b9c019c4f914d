"""The font of captions and plots: DejaVu Sans, which comes with matplotlib."""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

from teeter.envs.render.text import printable

FILE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def legible(text: str) -> str:
    """One line, in which a character that the font lacks is an escape and not a box."""
    known = _characters()
    return "".join(c if ord(c) in known else ascii(c)[1:-1] for c in printable(text))


@cache
def _characters() -> frozenset[int]:
    return frozenset(FT2Font(str(FILE)).get_charmap())
