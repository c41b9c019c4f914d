"""The domino tower, put together."""

from dataclasses import replace

from teeter.envs.core.spec import GameSpec
from teeter.envs.games.domino_tower.apparatus import fresh_table
from teeter.envs.games.domino_tower.decoder import DECODER
from teeter.envs.games.domino_tower.observer import OBSERVER
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.presenter import PRESENTER
from teeter.envs.games.domino_tower.room import room
from teeter.envs.games.domino_tower.rules import RULES

V0 = GameSpec(
    DominoTowerOptions,
    fresh_table,
    RULES,
    DECODER,
    OBSERVER,
    PRESENTER,
    careful="teeter.agents.scripted.domino_tower:Careful",
    styles={
        "nudger": "teeter.agents.scripted.domino_tower:Careful",
        "on_end": "teeter.agents.scripted.domino_styles:OnEnd",
        "high": "teeter.agents.scripted.domino_styles:High",
        "thin_margin": "teeter.agents.scripted.domino_styles:ThinMargin",
        "trapper": "teeter.agents.scripted.domino_styles:Trapper",
    },
    preset="domino_tower.toml",
    trained="domino_tower.safetensors",
    room=room,
)
V1 = replace(
    V0,
    careful="teeter.agents.scripted.domino_styles:CarefulV1",
    trained="domino_tower_v1.safetensors",
    defaults={"physics": "quick", "wedging": "wedged"},
)
