"""Tianshou: a DQN learns in the first seat against random play, and then enters a tournament."""

import logging

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import teeter

STEPS = 128  # Only enough to see it run.
OPTIONS = {"levels": 4}


def make_env():
    return PettingZooEnv(teeter.make("jenga", info="numeric", **OPTIONS))


# Tianshou's collector logs a warning whenever a game has a return for each of several players.
logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)
np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * 2)
layout = env.env.layout

network = Net(state_shape=layout.size, action_shape=layout.action_count, hidden_sizes=[64])
learner = DQN(
    policy=DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1),
    optim=AdamOptimizerFactory(lr=1e-3),
    target_update_freq=32,
)
rival = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
both = MultiAgentOffPolicyAlgorithm(algorithms=[learner, rival], env=env)

collector = Collector(both, envs, VectorReplayBuffer(10_000, len(envs)), exploration_noise=True)
envs.seed(0)
both.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=32,
        update_step_num_gradient_steps_per_sample=0.25,
        batch_size=32,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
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
