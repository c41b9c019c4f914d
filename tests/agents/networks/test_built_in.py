from functools import cache

import numpy as np
import pytest
import torch
from playing import actions, small

import teeter
from teeter.agents.networks import building
from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of, build
from teeter.agents.networks.compiled_rows import CompiledRows
from teeter.agents.networks.inference import LikeliestActions, predict, sample
from teeter.agents.networks.torch_calls import TorchNetwork, torch_seed, torch_threads
from teeter.agents.policy import Policy

each_network = pytest.mark.parametrize("name", ["rows", "attention"])


def fresh(name, layout, width=16):
    with torch_seed(0):
        return build(Architecture(name, width), layout)


def uneven(name, layout, width=16):
    """A new network's biases are 0, and its logits nearly so. This one's are not."""
    module = fresh(name, layout, width)
    with torch_seed(0), torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return module


@cache
def positions(game):
    env, seen = small(game, max_turns=4), []
    env.reset(seed=0)
    for action in actions(env, daring=0):
        seen.append(env.last()[0])
        env.step(action)
    return env.layout, seen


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
def test_an_observation_is_judged_alike_alone_in_a_batch_and_by_torch(name, game):
    layout, seen = positions(game)
    module = uneven(name, layout)
    network = Policy(Architecture(name, 16), arrays_of(module)).network(small(game).game)
    assert isinstance(network, CompiledRows) == (name == "rows")
    log_probs, values = predict(network, seen)
    torchs = predict(TorchNetwork(module), seen)
    assert log_probs == pytest.approx(torchs[0], abs=1e-4)
    assert values == pytest.approx(torchs[1], abs=1e-4)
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


def test_actions_are_drawn_by_their_probabilities_and_never_against_the_mask():
    seen = [{"observation": np.log([1, 100, 3, 100]), "action_mask": [1, 0, 1, 0]}]
    [log_probs], _ = predict(lambda vectors: (vectors, vectors[:, 0]), seen)
    assert np.exp(log_probs) == pytest.approx([0.25, 0, 0.75, 0])
    rng = np.random.default_rng(0)
    drawn = np.bincount([sample(log_probs, rng) for _ in range(1000)], minlength=4) / 1000
    assert drawn == pytest.approx([0.25, 0, 0.75, 0], rel=0.15)


@pytest.mark.parametrize("logits", [[0, np.nan], [0, np.inf], [-np.inf, -np.inf]])
def test_a_network_that_breaks_down_in_a_game_is_not_played_on(logits):
    seen = [{"observation": logits, "action_mask": [1, 1]}]
    with pytest.raises(ValueError, match="NaN or infinite"):
        predict(lambda vectors: (vectors, vectors[:, 0]), seen)


def unpacked(network, layout, observations):
    """What `rows` stands for, with every row computed and the unused ones masked."""
    parts, embedded = layout.split(observations), {}
    header = network.header(parts["header"])
    pooled = [header.relu()]
    for rows, layers in zip(layout.rows, network.kinds.values(), strict=True):
        used, read = parts[rows.name][..., :1], layers.read(parts[rows.name])
        hidden = embedded[rows.name] = used * layers.embed((read + header[:, None]).relu()).relu()
        pooled += hidden.sum(1) / used.sum(1).clamp(min=1), hidden.amax(1)
    summary = network.summary(torch.cat(pooled, 1)).relu()
    context, scores = network.context(summary)[:, None], {}
    for rows, layers in zip(layout.rows, network.kinds.values(), strict=True):
        if rows.verbs:
            judged = (layers.judge(embedded[rows.name]) + context).relu()
            scores[rows.name] = parts[rows.name][..., :1] * layers.score(judged)
    return layout.join(scores), network.value(summary)


@pytest.mark.parametrize("game", teeter.GAMES)
def test_packing_the_rows_changes_neither_outputs_nor_gradients(game):
    layout, seen = positions(game)
    network, found = uneven("rows", layout), []
    vectors = torch.tensor(np.array([np.zeros(layout.size), *(o["observation"] for o in seen)]))
    for logits, values in (network.double()(vectors), unpacked(network, layout, vectors)):
        loss = (logits + 1).sin().sum() + (values + 1).square().sum()
        gradients = torch.autograd.grad(loss, [*network.parameters()], materialize_grads=True)
        found.append((logits, values, *gradients))
    torch.testing.assert_close(*found)


def test_a_layer_that_is_added_to_rows_is_played_without_any_other_change(monkeypatch):
    class Doubted(building.RowNetwork):
        def __init__(self, layout, width):
            super().__init__(layout, width)
            self.doubt = torch.nn.Linear(1, 1)

        def forward(self, observations):
            logits, values = super().forward(observations)
            return logits, self.doubt(values)

    monkeypatch.setitem(building._BUILT_IN, "rows", Doubted)
    layout, seen = positions("agnej")
    module = uneven("rows", layout)
    network = Policy(Architecture("rows", 16), arrays_of(module)).network(small("agnej").game)
    assert predict(network, seen)[1] == pytest.approx(predict(TorchNetwork(module), seen)[1])


def test_an_observation_of_another_game_is_refused():
    agent = teeter.agents.load("trained", teeter.make("jenga"))
    with pytest.raises(ValueError, match="here have the sizes"):
        agent.act(positions("jenga")[1][0])


def test_a_module_is_played_on_one_thread_and_the_callers_setting_stays():
    class Counting(torch.nn.Module):
        def forward(self, observations):
            return observations, torch.tensor([torch.get_num_threads()])

    with torch_threads(3):
        _, values = predict(TorchNetwork(Counting()), [{"observation": [0], "action_mask": [1]}])
        assert (values[0], torch.get_num_threads()) == (1, 3)
