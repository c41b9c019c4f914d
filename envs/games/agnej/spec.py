"""Agnej, put together."""

from dataclasses import replace

from teeter.envs.core.spec import GameSpec
from teeter.envs.games.agnej.apparatus import fresh_table
from teeter.envs.games.agnej.decoder import DECODER
from teeter.envs.games.agnej.observer import OBSERVER
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.presenter import PRESENTER
from teeter.envs.games.agnej.room import room
from teeter.envs.games.agnej.rules import RULES

V0 = GameSpec(
    AgnejOptions,
    fresh_table,
    RULES,
    DECODER,
    OBSERVER,
    PRESENTER,
    careful="teeter.agents.scripted.agnej:Careful",
    styles={
        "early_vote": "teeter.agents.scripted.agnej_styles:EarlyVote",
        "on_end": "teeter.agents.scripted.agnej_styles:OnEnd",
        "thin_margin": "teeter.agents.scripted.agnej_styles:ThinMargin",
        "trapper": "teeter.agents.scripted.agnej_styles:Trapper",
    },
    preset="agnej.toml",
    trained="agnej.safetensors",
    room=room,
)
V1 = replace(
    V0,
    careful="teeter.agents.scripted.agnej_v1:CarefulV1",
    trained="agnej_v1.safetensors",
    defaults={"physics": "quick", "nudging": "free_block", "starter": "lot"},
)
