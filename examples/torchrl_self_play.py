"""TorchRL: one masked policy learns in both seats, by REINFORCE."""

import warnings

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import MarlGroupMapType, PettingZooWrapper, check_env_specs
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

import teeter

UPDATES, GAMES = 3, 4  # Only enough to see it run.

# TorchRL warns of every version of PettingZoo but one.
warnings.filterwarnings("ignore", "PettingZoo in TorchRL is tested")
torch.manual_seed(0)

game = teeter.make("jenga", info="numeric", levels=4)
# All players go in one group, "agents", so each tensor has a row for each seat.
env = PettingZooWrapper(game, use_mask=True, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, seed=0)
check_env_specs(env, seed=0)

network = MLP(game.layout.size, game.layout.action_count, num_cells=[64])
policy = ProbabilisticActor(
    TensorDictModule(network, [("agents", "observation", "observation")], [("agents", "logits")]),
    in_keys={"logits": ("agents", "logits"), "mask": ("agents", "action_mask")},
    out_keys=[("agents", "action")],
    distribution_class=MaskedCategorical,
    default_interaction_type="random",
)
optimiser = torch.optim.Adam(policy.parameters(), lr=1e-3)

for update in range(UPDATES):
    with torch.no_grad():
        rollouts = [env.rollout(10_000, policy) for _ in range(GAMES)]
    losses = []
    for steps in rollouts:
        payoffs = steps["next", "agents", "reward"].sum(dim=0).squeeze(-1)  # One for each seat.
        log_probability = policy.get_dist(steps).log_prob(steps["agents", "action"])
        # Every seat draws an action at every step, but only the mover's is played.
        losses.append(-(payoffs * log_probability)[steps["agents", "mask"]])
    optimiser.zero_grad()
    torch.cat(losses).mean().backward()
    optimiser.step()
    print(f"Update {update + 1}: {sum(map(len, rollouts))} decisions in {GAMES} games")
