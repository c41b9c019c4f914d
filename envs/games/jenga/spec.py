"""Jenga, put together with what its camera takes in."""

from teeter.envs.core.spec import GameSpec, styles_of
from teeter.envs.games.jenga.apparatus import fresh_table
from teeter.envs.games.jenga.decoder import DECODER
from teeter.envs.games.jenga.observer import OBSERVER
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.presenter import PRESENTER
from teeter.envs.games.jenga.rules import RULES
from teeter.envs.games.jenga.tower import LENGTH, THICKNESS
from teeter.envs.games.jenga.unseen import as_seen, fits_the_taps, redraw_unseen
from teeter.envs.render.pixels import Room

_SCRIPTS = "teeter.agents.scripted.jenga"
# m. What the camera takes in beside the tower, for its lean and a block on its way out.
_MARGIN = 0.0125


def room(options: JengaOptions) -> Room:
    """The tower can double its height."""
    return Room(LENGTH / 2 + _MARGIN, 2 * options.levels * THICKNESS)


SPEC = GameSpec(
    JengaOptions,
    fresh_table,
    RULES,
    DECODER,
    OBSERVER,
    PRESENTER,
    careful=f"{_SCRIPTS}.careful:Careful",
    styles=styles_of(_SCRIPTS, "Middles", "Sides", "Low", "Leaning"),
    preset="jenga.toml",
    trained="jenga_v2.safetensors",
    room=room,
    redraw_unseen=redraw_unseen,
    fits_materials=fits_the_taps,
    as_seen=as_seen,
)
