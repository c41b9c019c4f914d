"""Minari: an agent's games as a dataset for offline learning, written to ./datasets."""

import os
import warnings

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

import teeter

GAMES, AGENT, DATASET = 4, "careful", "teeter/jenga/careful-v0"

os.environ.setdefault("MINARI_DATASETS_PATH", os.path.abspath("datasets"))
# Minari asks for these three. Give them if you publish a dataset.
warnings.filterwarnings("ignore", "`(author|author_email|code_permalink)` is set to None")


def by_key(dictionaries):
    return {key: np.array([each[key] for each in dictionaries]) for key in dictionaries[0]}


def episode(env, seed):
    """One game, as one seat saw it."""
    agent = teeter.agents.load(AGENT, env, seed)
    observation, info = env.reset(seed=seed)
    observations, infos, steps, is_over = [observation], [info], [], False
    while not is_over:
        action = agent.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        observations.append(observation)
        infos.append(info)
        ends = {"terminations": terminated, "truncations": truncated}
        steps.append({"actions": action, "rewards": reward, **ends})
        is_over = terminated or truncated
    return EpisodeBuffer(
        seed=seed, observations=by_key(observations), infos=by_key(infos), **by_key(steps)
    )


env = gymnasium.make("teeter/jenga-v1", opponent="careful", info="numeric", levels=6)
minari.create_dataset_from_buffers(
    DATASET,
    [episode(env, seed) for seed in range(GAMES)],
    env=env,
    eval_env=env,
    algorithm_name=AGENT,
    description=f"One seat of Jenga, played by {AGENT}.",
    jpeg_encoding=False,  # So that pixel observations, if you ask for them, are stored exactly.
)

# The dataset names its environment, in which an episode's seed and actions give the game again.
dataset = minari.load_dataset(DATASET)
again, stored = dataset.recover_environment(), dataset[GAMES - 1]
again.reset(seed=GAMES - 1)
observations = [again.step(action)[0]["observation"] for action in stored.actions]
assert np.array_equal(observations, stored.observations["observation"][1:])
print(f"{dataset.total_episodes} games and {dataset.total_steps} decisions")
