"""Models of Stable-Baselines3 and sb3-contrib as agents."""

import copy

import cloudpickle
import gymnasium
import numpy as np
import pytest
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import teeter
from teeter.agents.loading import resolve_agent

SMALL = {"levels": 3}


def seat():
    return teeter.single_seat("jenga", "random", **SMALL)


def vector_only():
    env = seat()
    space = env.observation_space["observation"]
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen["observation"], space)


def positions(games=3):
    env = teeter.make("jenga", **SMALL)
    careful = teeter.agents.load("careful", env)
    for seed in range(games):
        env.reset(seed=seed)
        while not env.match.is_over:
            yield env.last()[0]
            env.step(careful.act(env.last()[0]))


MODELS = {
    "PPO": lambda: PPO("MultiInputPolicy", seat(), seed=0),
    "DQN": lambda: DQN("MultiInputPolicy", seat(), buffer_size=1, seed=0),
    "QRDQN": lambda: QRDQN("MlpPolicy", vector_only(), buffer_size=1, seed=0),
    "ARS": lambda: ARS("MlpPolicy", vector_only(), zero_policy=False, seed=0),
    "RecurrentPPO": lambda: RecurrentPPO("MlpLstmPolicy", vector_only(), seed=0),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_ignores_masks_plays_its_own_choice_if_it_may_and_else_a_legal_one(name):
    model, memory = MODELS[name](), None
    free, bound = (teeter.agents.load(model, seat()) for _ in range(2))
    for seen in positions(1 if name == "RecurrentPPO" else 3):
        assert seen["action_mask"][bound.act(seen)]
        seen["action_mask"][:] = 1
        given = seen if name in ("PPO", "DQN") else seen["observation"]
        action, memory = model.predict(given, memory, deterministic=True)
        assert free.act(seen) == action


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_its_own_choice_and_value(name):
    model, seen = MODELS[name](), next(positions())
    agent = teeter.agents.load(model, seat())
    [probabilities], [value] = agent.predict([seen])
    assert probabilities @ seen["action_mask"] == pytest.approx(1)
    assert probabilities.argmax() == agent.act(seen)
    assert np.isnan(value) == (name == "ARS")
    if name == "PPO":
        assert value == model.policy.predict_values(model.policy.obs_to_tensor(seen)[0]).item()


def test_a_recurrent_model_remembers_only_its_own_seat_and_game(monkeypatch):
    model, env, blank = MODELS["RecurrentPPO"](), teeter.make("jenga", **SMALL, max_turns=2), []
    agent, careful = (teeter.agents.load(name, env) for name in (model, "careful"))
    asked = model.policy.get_distribution

    def noting(seen, memory, restarts):
        blank.append(not memory[0].any())
        return asked(seen, memory, restarts)

    monkeypatch.setattr(model.policy, "get_distribution", noting)
    firsts = []
    for seed in range(2):
        env.reset(seed=seed)
        movers = []
        while not env.match.is_over:
            agent.act(env.last()[0])
            firsts.append(env.agent_selection not in movers)
            movers.append(env.agent_selection)
            env.step(careful.act(env.last()[0]))
    assert blank == firsts
    assert sum(firsts) == 4 < len(firsts)

    # It also starts afresh in games that its own environment does not see.
    blank.clear()
    teeter.evaluate("jenga", [agent, "careful"], 4, options={**SMALL, "max_turns": 2})
    assert sum(blank) == 4

    class Planner:
        def __init__(self, env, seed):
            self.env, self.inner = env, teeter.agents.load(model, env)

        def act(self, observation):
            copy.deepcopy(self.env)  # Which imagines another world at each decision.
            return self.inner.act(observation)

    blank.clear()
    teeter.evaluate("jenga", [Planner, "careful"], 2, options={**SMALL, "max_turns": 2})
    assert sum(blank) == 2 < len(blank)
    blank.clear()
    for seen in positions():
        agent.act(seen)
    assert sum(blank) == 3


def test_a_model_that_was_trained_behind_flatten_observation_plays_its_own_choice():
    flat = gymnasium.wrappers.FlattenObservation(seat())
    model = MaskablePPO("MlpPolicy", flat, seed=0)
    agent = teeter.agents.load(model, flat)
    for seen in positions():
        mask = seen["action_mask"]
        own, _ = model.predict(flat.observation(seen), action_masks=mask, deterministic=True)
        assert agent.act(seen) == own


def test_a_model_observes_through_its_normaliser_also_on_a_worker():
    envs = VecNormalize(DummyVecEnv([seat]), norm_obs_keys=["observation"])
    envs.obs_rms["observation"].mean += np.random.default_rng(0).normal(size=seat().layout.size)
    model, env = MaskablePPO("MultiInputPolicy", envs, seed=0), seat().aec
    agent = cloudpickle.loads(cloudpickle.dumps(resolve_agent(model, env.game).factory))(env, 0)

    def choices(seen_as):
        return [
            model.predict(seen_as(seen), action_masks=seen["action_mask"], deterministic=True)[0]
            for seen in positions()
        ]

    assert list(map(agent.act, positions())) == choices(envs.normalize_obs) != choices(dict)


def test_a_model_of_pictures_plays_its_own_choice():
    env = teeter.single_seat(
        "jenga", "random", **SMALL, observation="pixels", picture_size=(40, 36)
    )
    model, (seen, _) = MaskablePPO("MultiInputPolicy", env, seed=0), env.reset(seed=0)
    own, _ = model.predict(seen, action_masks=env.action_masks(), deterministic=True)
    assert teeter.agents.load(model, env).act(seen) == own
    with pytest.raises(ValueError, match='observes "pixels"'):
        teeter.evaluate("jenga", model, options={**SMALL, "observation": "poses"})


def test_a_saved_model_plays_once_the_user_has_loaded_it(command):
    MaskablePPO("MultiInputPolicy", seat(), seed=0).save("model.ZIP")
    assert "pickle, which can run any code, so Teeter never opens" in command(
        "eval jenga model.ZIP", 2
    )
    model = MaskablePPO.load("model.ZIP")
    result = teeter.evaluate("jenga", [model, "careful"], 2, options=SMALL)
    assert result.games[0].seats == ("MaskablePPO object", "careful")
    with pytest.raises(ValueError, match="made for another game or other options"):
        teeter.evaluate("jenga", model)
    with pytest.raises(ValueError, match='observes "observation" in the shape'):
        teeter.evaluate("jenga", model, options={**SMALL, "observation": "poses"})
