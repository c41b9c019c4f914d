"""Colours."""

from teeter.envs.render.views import Colour

# By seat. They are Okabe and Ito's, which colour-blind viewers can tell apart, and a violet.
PLAYERS: tuple[Colour, ...] = (
    (0.84, 0.37, 0.0),
    (0.0, 0.45, 0.7),
    (0.0, 0.62, 0.45),
    (0.8, 0.47, 0.65),
    (0.94, 0.89, 0.26),
    (0.34, 0.71, 0.91),
    (0.9, 0.62, 0.0),
    (0.5, 0.35, 0.8),
)
# The table, and all that is behind it, so that there is no horizon.
BACKDROP: Colour = (0.25, 0.305, 0.355)
_PALE, _DARK = (1.0, 0.87, 0.66), (0.8, 0.58, 0.36)


def wood(block: int) -> Colour:
    """A block's own shade. Steps of the golden ratio keep neighbours' shades apart."""
    share = block % 1000 * 0.618034 % 1
    red, green, blue = (a + (b - a) * share for a, b in zip(_PALE, _DARK, strict=True))
    return red, green, blue
