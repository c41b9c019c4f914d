"""Stable-Baselines3 on one seat of a game, in this process and in subprocesses."""

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import teeter

STEPS = 128  # Only enough to see it run.

if __name__ == "__main__":
    # Plain PPO ignores the mask, so it forfeits until it has learned what is legal.
    env = teeter.single_seat("jenga", opponent="random", levels=4)
    PPO("MultiInputPolicy", env, n_steps=64, seed=0).learn(STEPS)

    # The prefix "teeter:" has each subprocess import the package, which registers the games.
    envs = make_vec_env(
        "teeter:teeter/jenga-v1",
        n_envs=2,
        seed=0,
        env_kwargs={"opponent": "random", "levels": 4, "illegal": "raise"},
        vec_env_cls=SubprocVecEnv,
    )
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=64, seed=0).learn(STEPS)
    reward, _ = evaluate_policy(model, envs, n_eval_episodes=10)
    envs.close()
    print(f"Mean reward: {reward:.2f}")

    # A model is an agent as it is, also after MaskablePPO.load.
    print(teeter.evaluate("jenga", [model, "careful"], games=4, options={"levels": 4}))
