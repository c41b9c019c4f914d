"""Jenga, put together."""

from dataclasses import replace

from teeter.envs.core.spec import GameSpec
from teeter.envs.games.jenga.apparatus import fresh_table
from teeter.envs.games.jenga.decoder import DECODER
from teeter.envs.games.jenga.observer import OBSERVER
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.presenter import PRESENTER
from teeter.envs.games.jenga.room import room
from teeter.envs.games.jenga.rules import RULES
from teeter.envs.games.jenga.unseen import redraw_unseen

V0 = GameSpec(
    JengaOptions,
    fresh_table,
    RULES,
    DECODER,
    OBSERVER,
    PRESENTER,
    careful="teeter.agents.scripted.jenga:Careful",
    styles={
        "middles": "teeter.agents.scripted.jenga_styles:Middles",
        "sides": "teeter.agents.scripted.jenga_styles:Sides",
        "low": "teeter.agents.scripted.jenga_styles:Low",
        "leaning": "teeter.agents.scripted.jenga_styles:Leaning",
    },
    preset="jenga.toml",
    trained="jenga.safetensors",
    room=room,
    redraw_unseen=redraw_unseen,
)
V1 = replace(
    V0,
    defaults={"physics": "quick", "leaving": "if_loaded", "heights": "nominal"},
    trained="jenga_v1.safetensors",
)
