"""Expert iteration in Agnej: plan with `try_actions`, and train a network on what the plan found.

python examples/expert_iteration.py --minutes 10
"""

import argparse
import time
from collections import deque

import numpy as np
import torch
from torch import nn

import teeter

GAME, CANDIDATES, WORLDS = "agnej", 6, 2
# What an action's log-probability gains for each unit of value that the trials find in it.
TRUST = 4.0


class Net(nn.Module):
    """It scores each row beside a summary of all the rows, from which it also takes the value."""

    def __init__(self, layout, width=32):
        super().__init__()
        self.layout = layout
        self.read = nn.ModuleList(nn.Linear(rows.width, width) for rows in layout.rows)
        self.sum_up = nn.Linear(layout.header_width + len(layout.rows) * width, width)
        self.mix = nn.Linear(width, width)
        self.score = nn.ModuleDict(
            {rows.name: nn.Linear(width, len(rows.verbs)) for rows in layout.rows if rows.verbs}
        )
        self.value = nn.Linear(width, 1)

    def forward(self, observations):
        parts, rows = self.layout.split(observations), {}
        for kind, read in zip(self.layout.rows, self.read, strict=True):
            in_use = parts[kind.name][..., :1]
            rows[kind.name] = read(parts[kind.name]).relu() * in_use
        summaries = [each.amax(dim=1) for each in rows.values()]
        whole = self.sum_up(torch.cat([parts["header"], *summaries], dim=1)).relu()
        scores = {
            name: score((self.mix(rows[name]) + whole[:, None]).relu())
            for name, score in self.score.items()
        }
        return self.layout.join(scores), self.value(whole).tanh()


def plan(env, agent, observation, rng):
    """Better probabilities than the network's, and what the position is worth with them."""
    [prior], _ = agent.predict([observation])
    legal, seat = observation["action_mask"].nonzero()[0], int(env.agent_selection[-1])
    logits = np.log(prior[legal] + 1e-9)
    drawn = np.argsort(-logits - rng.gumbel(size=len(legal)))[:CANDIDATES]
    trials = env.try_actions(legal[drawn], worlds=WORLDS, seed=rng.integers(2**31))
    values = agent.predict(trials.observations())[1].reshape(trials.mover.shape)
    to_come = np.where(trials.mover == seat, values, -values) * ~trials.terminated
    worth = (trials.rewards[..., seat] + to_come).mean(axis=1)
    logits[drawn] += TRUST * (worth - worth.mean())
    policy = np.zeros_like(prior)
    policy[legal] = np.exp(logits - logits.max())
    return policy / policy.sum(), np.average(worth, weights=policy[legal[drawn]] + 1e-9)


def play(env, agent, rng):
    """One game against itself, as an observation, a mask, a policy and a value for each move."""
    env.reset(seed=rng.integers(2**31))
    while True:
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            return
        policy, value = plan(env, agent, seen, rng)
        yield seen["observation"], seen["action_mask"], policy, value
        env.step(rng.choice(len(policy), p=policy))


def learn(net, optimiser, batch):
    observations, masks, policies, values = (
        torch.tensor(np.array(column), dtype=torch.float32) for column in zip(*batch, strict=True)
    )
    logits, predicted = net(observations)
    loss = nn.functional.cross_entropy(logits.masked_fill(masks == 0, -1e9), policies)
    optimiser.zero_grad()
    (loss + nn.functional.mse_loss(predicted[:, 0], values)).backward()
    optimiser.step()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
parser.add_argument("--games", type=int, help="against each rung of the gauntlet")
arguments = parser.parse_args()

torch.set_num_threads(1)
torch.manual_seed(0)
env, rng, memory = teeter.make(GAME), np.random.default_rng(0), deque(maxlen=5000)
net = Net(env.layout)
agent, optimiser = teeter.agents.load(net, env), torch.optim.Adam(net.parameters(), 0.002)
end = time.process_time() + 60 * arguments.minutes
while time.process_time() < end:
    memory.extend(moves := list(play(env, agent, rng)))
    for _ in range(1 + len(moves) // 8):
        learn(net, optimiser, [memory[n] for n in rng.integers(len(memory), size=64)])
teeter.save_weights(net, env, "expert.safetensors")
print(teeter.gauntlet(GAME, "expert.safetensors", games=arguments.games, network=Net))
