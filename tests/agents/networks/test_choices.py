import pytest
import torch

from teeter.agents.networks.choices import add_barrier, in_torch, log_probs_and_entropies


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


def test_the_barrier_adds_the_gradient_of_the_legal_actions_mean_log_probability():
    logits = torch.tensor([[1, 50, -200, 0.5], [7, 1, 3, 3]]).requires_grad_()
    masks = torch.tensor([[1, 0, 1, 1], [1, 0, 0, 0]], dtype=torch.int8)
    barrier = sum(
        row[mask == 1].log_softmax(0).mean() for row, mask in zip(logits, masks, strict=True)
    )
    [expected] = torch.autograd.grad(logits.sum() - 0.3 * barrier / 2, logits)
    add_barrier(logits, masks, 0.3)
    logits.sum().backward()
    torch.testing.assert_close(logits.grad, expected)
    assert logits.grad[0, 2] == pytest.approx(1 - 0.3 / 2 / 3)  # However unlikely the action is.
