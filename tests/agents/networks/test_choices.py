import pytest
import torch

from teeter.agents.networks.choices import in_torch, log_probs_and_entropies


@pytest.mark.parametrize("way", [log_probs_and_entropies, in_torch])
def test_they_and_their_gradients_are_those_of_a_distribution_over_the_legal_actions(way):
    inf, actions = torch.inf, torch.tensor([2, 0, 1])
    logits = torch.tensor(
        [[1, 50, -2, 0.5], [7, inf, 3, 3], [-inf, 100, 99, -200]]
    ).requires_grad_()
    masks = torch.tensor([[1, 0, 1, 1], [1, 0, 0, 0], [1, 1, 1, 1]], dtype=torch.int8)
    policy = torch.distributions.Categorical(logits=logits.masked_fill(masks == 0, -inf))
    results = []
    for log_probs, entropies in (
        way(logits, masks, actions),
        (policy.log_prob(actions), policy.entropy()),
    ):
        loss = (log_probs * torch.tensor([1, 2, -3]) + 0.5 * entropies).sum()
        results.append((log_probs, entropies, *torch.autograd.grad(loss, logits)))
    torch.testing.assert_close(*results)
