"""Wreck That Tower, put together."""

from dataclasses import replace

from teeter.envs.core.spec import GameSpec
from teeter.envs.games.wreck_that_tower.apparatus import fresh_table
from teeter.envs.games.wreck_that_tower.decoder import DECODER
from teeter.envs.games.wreck_that_tower.observer import OBSERVER
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.presenter import PRESENTER
from teeter.envs.games.wreck_that_tower.room import room
from teeter.envs.games.wreck_that_tower.rules import RULES

V0 = GameSpec(
    WreckOptions,
    fresh_table,
    RULES,
    DECODER,
    OBSERVER,
    PRESENTER,
    careful="teeter.agents.scripted.wreck_that_tower:Careful",
    styles={
        "on_end": "teeter.agents.scripted.wreck_styles:OnEnd",
        "thin_margin": "teeter.agents.scripted.wreck_styles:ThinMargin",
        "tall_first": "teeter.agents.scripted.wreck_styles:TallFirst",
        "trapper": "teeter.agents.scripted.trapper:Trapper",
    },
    preset="wreck_that_tower.toml",
    trained="wreck_that_tower.safetensors",
    room=room,
)
V1 = replace(
    V0,
    defaults={"physics": "quick", "order": "lot", "last_choices": True},
    trained="wreck_that_tower_v1.safetensors",
)
