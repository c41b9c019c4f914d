import numpy as np
import pytest
import torch
from playing import actions, small

import teeter
from teeter.agents.networks.architecture import BUILT_IN, Architecture
from teeter.agents.networks.building import arrays_of, build
from teeter.agents.networks.inference import LikeliestActions, predict
from teeter.agents.networks.torch_calls import TorchNetwork, torch_seed
from teeter.agents.policy import Policy

each_network = pytest.mark.parametrize("name", BUILT_IN)


def fresh(name, layout):
    with torch_seed(0):
        return build(Architecture(name, 16), layout)


@each_network
def test_a_row_gets_the_same_score_wherever_it_is(name):
    env = small("jenga")
    env.reset(seed=0)
    network, features = fresh(name, env.layout), env.layout.read(env.last()[0]["observation"])
    first, scores = env.layout.action("ease_plus"), []
    for _ in range(2):
        logits, _ = network(torch.tensor(env.layout.encode(features))[None])
        scores.append(logits[0, first : first + 12].detach().numpy())
        features["block"][:] = features["block"][::-1].copy()
    assert scores[0].std() > 1e-4
    assert scores[1] == pytest.approx(scores[0][::-1], abs=1e-6)


@each_network
@pytest.mark.parametrize("game", teeter.GAMES)
def test_an_observation_is_judged_alike_alone_in_a_batch_and_by_the_learner(name, game):
    env, seen = small(game, max_turns=4), []
    env.reset(seed=0)
    for action in actions(env, daring=0):
        seen.append(env.last()[0])
        env.step(action)
    module = fresh(name, env.layout)
    with torch_seed(0), torch.no_grad():  # New biases are 0, and new logits nearly so.
        for parameter in module.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    network = Policy(Architecture(name, 16), arrays_of(module)).network(env.layout)
    log_probs, values = predict(network, seen)
    learners = predict(TorchNetwork(module), seen)
    assert log_probs == pytest.approx(learners[0], abs=1e-4)
    assert values == pytest.approx(learners[1], abs=1e-4)
    assert np.array_equal(log_probs > -np.inf, [each["action_mask"] for each in seen])
    for number, observation in enumerate(seen):
        [alone], [value] = predict(network, [observation])
        assert np.exp(alone) == pytest.approx(np.exp(log_probs[number]), abs=1e-5)
        assert value == pytest.approx(values[number], abs=1e-5)


@each_network
@pytest.mark.parametrize("game", teeter.GAMES)
def test_no_weight_depends_on_the_options(name, game):
    few, many = (arrays_of(fresh(name, env.layout)) for env in (small(game), teeter.make(game)))
    assert {k: a.shape for k, a in few.items()} == {k: a.shape for k, a in many.items()}


def test_the_rounding_of_a_batch_does_not_decide_between_two_actions():
    class Unsteady(torch.nn.Module):
        def forward(self, observations):
            logits = observations.clone()
            logits[:, 1] += 1e-6 * (len(observations) - 1.5)
            return logits, logits[:, 0]

    seen = [
        {"observation": v, "action_mask": [1, 1, 1]} for v in ([0, 0, -1], [0, 0, 1], [0, 1, 0])
    ]
    assert LikeliestActions(TorchNetwork(Unsteady()))(seen) == [0, 2, 1]
