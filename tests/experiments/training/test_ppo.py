import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st
from own_networks import Noisy, Regularised
from training_runs import run

from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of, build
from teeter.agents.networks.torch_calls import torch_seed
from teeter.agents.policy import Policy
from teeter.configs.loading import resolve
from teeter.experiments.training.credit import advantages
from teeter.experiments.training.episodes import collect, joined
from teeter.experiments.training.league import League, Pairing
from teeter.experiments.training.learner import Learner
from teeter.experiments.training.ppo import PPO, even_batch
from teeter.experiments.training.state import RunState


def test_decisions_inside_a_turn_are_not_discounted():
    found = advantages([0, 0, 0, 1], [0] * 4, [0, 0, 2, 2], 0, gamma=0.9, gae_lambda=0.5)
    assert found == pytest.approx([0.45, 0.45, 1, 1])


def test_a_truncated_game_is_bootstrapped():
    assert advantages([1], [0.5], [0], 2.0, gamma=0.9, gae_lambda=0.5) == pytest.approx([2.3])


@given(st.integers(2, 10**6), st.integers(4, 5000))
def test_no_batch_is_left_with_one_decision(count, most):
    assert count % even_batch(count, most) != 1


def test_a_step_follows_the_loss_that_the_module_states_with_its_bonuses_faded():
    keys = {"epochs": 1, "batch_size": 999, "clip_range": 0.1, "value_weight": 0.7}
    keys |= {"entropy_bonus": 0.8, "barrier": 0.4, "entropy_half_life": 10}
    config = resolve("agnej", [], {"options": {"blocks": 4}, **keys})
    game, architecture = config.game_at(), Architecture("rows", 8)
    with torch_seed(0):
        network = build(architecture, game.layout)
    state = RunState(Policy(architecture, arrays_of(network)), {}, League(), steps=20)
    pairings = [Pairing(seed, 0, None) for seed in range(4)]
    games, _ = collect(PPO.collector, config, game, state.policy, pairings)
    samples = joined([each.samples for each in games])
    samples["log_prob"] += np.linspace(-0.3, 0.3, len(samples["action"]))  # So some are clipped.

    batch = {key: torch.tensor(array) for key, array in samples.items()}
    (logits, values), legal = network(batch["observation"]), batch["action_mask"] == 1
    policy = torch.distributions.Categorical(logits=logits.masked_fill(~legal, -torch.inf))
    ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
    advantage = (batch["advantage"] - batch["advantage"].mean()) / batch["advantage"].std()
    loss = (
        -torch.min(ratio * advantage, ratio.clip(0.9, 1.1) * advantage)
        + 0.7 * (values[:, 0] - batch["value"] - batch["advantage"]) ** 2
        - 0.8 / 4 * policy.entropy()
        - 0.4 / 4 * policy.logits.where(legal, 0).sum(1) / legal.sum(1)
    ).mean()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)

    learner = Learner(config, state)
    figures, _ = PPO(config, learner).update(samples, state, 0)
    assert figures["train/loss"] == pytest.approx(loss.item(), rel=1e-4)
    assert figures["train/entropy_loss"] == pytest.approx(-policy.entropy().mean().item())
    assert 0 < figures["train/clip_fraction"] < 1
    torch.testing.assert_close(
        *([each.grad for each in net.parameters()] for net in (learner.network, network))
    )


@pytest.mark.parametrize("network", [Regularised, Noisy])
def test_while_no_weight_changes_no_sample_is_clipped(network, tmp_path):
    keys, heard = {"network": network, "learning_rate": 1e-12, "games_per_update": 4}, []
    run(tmp_path, "agnej", {"blocks": 4}, steps=80, callback=heard.append, **keys)
    assert len(heard) > 1
    for update in heard:
        assert update.figures["train/clip_fraction"] == 0
        assert update.figures["train/approx_kl"] < 1e-6


def test_batch_norm_still_follows_the_games(tmp_path):
    run(tmp_path, "agnej", {"blocks": 4}, steps=1, network=Regularised, games_per_update=2)
    assert safetensors.numpy.load_file(tmp_path / "policy.safetensors")["body.1.running_mean"].all()
