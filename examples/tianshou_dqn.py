"""Tianshou: a DQN learns in one seat against random play, and then enters a tournament.

Tianshou's multi-agent algorithms would take the next player's observation for the learner's own.
One seat is a plain single-agent problem, in which the next observation is the learner's.
"""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import teeter

STEPS = 128  # Only enough to see it run.
OPTIONS = {"levels": 4}


def as_tianshou_names_it(seen):
    return {"obs": seen["observation"], "mask": seen["action_mask"].astype(bool)}


def make_env():
    seat = teeter.single_seat("jenga", "random", info="numeric", illegal="raise", **OPTIONS)
    return gymnasium.wrappers.TransformObservation(seat, as_tianshou_names_it, None)


np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * 2)
layout = env.unwrapped.layout

network = Net(state_shape=layout.size, action_shape=layout.action_count, hidden_sizes=[64])
learner = DQN(
    policy=DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1),
    optim=AdamOptimizerFactory(lr=1e-3),
    target_update_freq=32,
)

collector = Collector(learner, envs, VectorReplayBuffer(10_000, len(envs)), exploration_noise=True)
envs.seed(0)
learner.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=32,
        update_step_num_gradient_steps_per_sample=0.25,
        batch_size=32,
        verbose=False,
        show_progress=False,
    )
)


class Greedy:
    """Any object with `act` is an agent for Teeter."""

    def act(self, observation):
        with torch.no_grad():
            values, _ = network(observation["observation"][None])
        return int(np.where(observation["action_mask"], values[0], -np.inf).argmax())


print(teeter.evaluate("jenga", [Greedy(), "random"], games=4, options=OPTIONS))
