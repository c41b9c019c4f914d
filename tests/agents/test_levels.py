import numpy as np
import pytest
import torch
from playing import small, variants

import teeter
from teeter.envs.core.game import Game

BRIEF = {"games_per_update": 4, "baseline_games": 1, "updates_per_checkpoint": 1}
PIXELS = {"observation": "pixels", "picture_size": 24}


def games(game, agents, **options):
    options = {**variants(game)[0], "max_turns": 6, **options}
    return teeter.evaluate(game, agents, 2, options=options).games


@pytest.mark.parametrize("game", teeter.GAMES)
def test_shipped_agents_play_the_same_whatever_the_table_is_shown(game):
    agents = ["careful", "trained" if Game(game).spec.trained else "random"]
    assert games(game, agents) == games(game, agents, **PIXELS)


def test_scripts_by_class_and_the_planner_do_too():
    agents = ["teeter.agents.scripted.wreck_that_tower.styles:Trapper", "search:2"]
    usual = games("wreck_that_tower", agents)
    assert usual == games("wreck_that_tower", agents, observation="poses")


def test_an_agent_refuses_an_observation_that_it_cannot_look_up():
    env, other = small("jenga", observation="poses"), small("jenga", observation="poses")
    env.reset(seed=0)
    other.reset(seed=1)
    with pytest.raises(ValueError, match="can only act on what the mover sees"):
        teeter.agents.load("careful", env).act(other.last()[0])


@pytest.mark.parametrize("level", [{"observation": "poses"}, PIXELS])
def test_a_run_learns_at_its_level_resumes_and_meets_agents_of_other_levels(level, tmp_path):
    keys = {"options": {**variants("agnej")[0], **level}, "opponents": ["trained"], **BRIEF}
    keys |= {"imitation_games": 1, "imitation_epochs": 1}
    first = teeter.train("agnej", tmp_path, steps=1, **keys)
    run = teeter.train("agnej", tmp_path, steps=first.steps + 1, resume=True)
    assert run.updates == 2
    assert games("agnej", [tmp_path, "trained"]) == games("agnej", [tmp_path, "trained"], **level)


def test_the_pixel_network_learns_from_the_picture(tmp_path):
    options = {**variants("jenga")[0], **PIXELS}
    run = teeter.train("jenga", tmp_path, options=options, steps=1, **BRIEF)
    env = teeter.make("jenga", **options)
    env.reset(seed=0)
    agent, seen = teeter.agents.load(run, env), env.last()[0]
    assert agent.probabilities(seen) != agent.probabilities(seen | {"pixels": ~seen["pixels"]})
    with pytest.raises(ValueError, match="needs pixels of 24 x 24"):
        run.act(seen | {"pixels": seen["pixels"][1:]})
    later = teeter.train("jenga", tmp_path, steps=run.steps + 1, resume=True)
    was, now = (
        teeter.agents.load(each, env).network.module.look[0].weight for each in (run, later)
    )
    assert not torch.equal(was, now)


class Seeing(torch.nn.Linear):
    def __init__(self, layout):
        super().__init__(int(np.prod(layout.picture)), layout.action_count + 1)

    def forward(self, observations, pixels):
        return super().forward(pixels.flatten(1) / 255).tensor_split([-1], dim=1)


def test_your_own_network_gets_the_picture(tmp_path):
    options = {**variants("agnej")[0], **PIXELS}
    run = teeter.train("agnej", tmp_path, options=options, network=Seeing, steps=1, **BRIEF)
    assert len(games("agnej", [run, "careful"])) == 2


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"network": "pixels"}, 'does not go with observation="features"'),
        ({"network": "rows", "options": PIXELS}, 'does not go with observation="pixels"'),
        ({"start_from": "trained", "options": {"observation": "poses"}}, "observes features"),
        ({"curriculum": [{"until": 9, "observation": "poses"}]}, "cannot change"),
    ],
)
def test_a_run_whose_levels_do_not_agree_is_refused(keys, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        teeter.train("jenga", tmp_path / "run", **keys)
    assert not list(tmp_path.iterdir())
