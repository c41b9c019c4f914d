"""`predict`, `analyse`, `sample:`, and a bare module as an agent and as a file."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from playing import actions, small, variants

import teeter

each_game = pytest.mark.parametrize("game", teeter.GAMES)
each_level = pytest.mark.parametrize("level", ["features", "poses", "pixels"])


class Net(torch.nn.Module):
    def __init__(self, layout, sign=1):
        super().__init__()
        self.sign, self.dropout = sign, torch.nn.Dropout(0.5)
        self.linear = torch.nn.Linear(layout.size, layout.action_count + 1)

    def forward(self, observations, *pixels):
        return (self.sign * self.linear(self.dropout(observations))).tensor_split([-1], dim=1)


def under_way(game, **options):
    env = small(game, **options)
    env.reset(seed=0)
    for action in islice(actions(env, daring=0), 3):
        env.step(action)
    return env, env.last()[0]


@each_game
@each_level
def test_every_agent_with_the_shipped_network_predicts_the_same_at_any_level(game, level):
    (env, seen), (usual, hinted) = under_way(game, observation=level), under_way(game)
    expected = teeter.agents.load("trained", usual).predict([hinted])
    for name in ("trained", "sample:trained", "search:2"):
        np.testing.assert_allclose(teeter.agents.load(name, env).predict([seen])[0], expected[0])
    probabilities, values = teeter.agents.load("trained", env).predict([seen, seen])
    assert values == pytest.approx([expected[1][0]] * 2, abs=1e-5)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert not probabilities[:, seen["action_mask"] == 0].any()
    assert probabilities[0].argmax() == teeter.agents.load("trained", env).act(seen)
    found = teeter.agents.load("search:2", env, seed=1).analyse(seen)
    assert found.action == teeter.agents.load("search:2", env, seed=1).act(seen)
    assert found.weights @ seen["action_mask"] == pytest.approx(1)
    assert np.isfinite(found.value)


def test_predict_takes_any_number_of_observations_and_nothing_else():
    env, seen = under_way("agnej")
    agent = teeter.agents.load("trained", env)
    assert agent.predict([])[0].shape == (0, env.layout.action_count)
    assert agent.predict([seen] * 300)[1] == pytest.approx(agent.predict([seen])[1][0], abs=1e-5)
    for wrong in (seen, seen["observation"], 3):
        with pytest.raises(ValueError, match="a list of observations"):
            agent.predict(wrong)


def test_a_network_that_needs_hints_says_so_of_a_position_that_is_past():
    env, seen = under_way("agnej", observation="poses")
    env.step(next(actions(env)))
    with pytest.raises(ValueError, match='only the present position; use observation="features"'):
        teeter.agents.load("trained", env).predict([seen])


def test_a_sampling_agent_draws_by_the_probabilities_and_from_its_seed(tmp_path):
    env, seen = under_way("wreck_that_tower")
    torch.manual_seed(0)
    teeter.save_weights(Net(env.layout), env, path := tmp_path / "a.safetensors")
    seen["action_mask"][:] = np.arange(env.layout.action_count) < 3
    agents = [teeter.agents.load(f"Sample:{path}", env, seed, Net) for seed in (1, 1, 2)]
    draws = [[agent.act(seen) for _ in range(300)] for agent in agents]
    assert draws[0] == draws[1] != draws[2]
    shares = [Counter(draws[0])[action] / 300 for action in range(3)]
    assert shares == pytest.approx(agents[0].predict([seen])[0][0, :3], abs=0.08)
    for name in ("sample:careful", "sample:search"):
        with pytest.raises(ValueError, match="takes trained, a run or a weights file"):
            teeter.agents.load(name, env)


@each_game
@each_level
def test_a_module_plays_as_its_file_does_and_is_left_as_it_was(game, level, tmp_path):
    env, seen = under_way(game, observation=level)
    module, path = Net(env.layout), tmp_path / "mine.safetensors"
    teeter.save_weights(module, env, path)
    live, stored = teeter.agents.load(module, env), teeter.agents.load(path, env, network=Net)
    np.testing.assert_equal(live.predict([seen]), stored.predict([seen]))
    assert module.dropout.training
    with torch.no_grad():
        module.linear.bias[-1] += 1
    assert live.predict([seen])[1] == pytest.approx(stored.predict([seen])[1] + 1, abs=1e-5)
    if level == "poses":  # What it needs is in any other level's observation.
        for other in ("features", "pixels"):
            env, theirs = under_way(game, observation=other)
            env.step(next(actions(env)))
            found = teeter.agents.load(path, env, network=Net).predict([theirs])
            np.testing.assert_equal(found, stored.predict([seen]))


def test_a_module_plays_the_same_games_on_workers_as_its_file_does_here(tmp_path):
    class Local(torch.nn.Linear):
        def __init__(self, layout):
            super().__init__(layout.size, layout.action_count + 1)

        def forward(self, observations):
            return super().forward(observations).tensor_split([-1], dim=1)

    env, given = small("agnej"), {"options": variants("agnej")[0], "network": Local}
    teeter.save_weights(module := Local(env.layout), env, path := tmp_path / "a.safetensors")
    there = teeter.evaluate("agnej", [module, "sample:trained"], 4, workers=2, **given)
    here = teeter.evaluate("agnej", [path, "sample:trained"], 4, **given)
    assert [(g.turns, g.winners) for g in there.games] == [(g.turns, g.winners) for g in here.games]


def test_a_module_that_would_not_open_is_refused_and_the_old_file_stays(tmp_path):
    env, path = small("agnej"), tmp_path / "mine.safetensors"
    teeter.save_weights(Net(env.layout), env, path)
    before, spoilt, narrow = path.read_bytes(), Net(env.layout), Net(env.layout)
    narrow.linear = torch.nn.Linear(env.layout.size, 5)
    spoilt.register_buffer("unused", torch.tensor(np.nan))
    for module, words in [
        (narrow, r"should return \(logits, values\) of shapes"),
        (Net(small("jenga").layout), "raised RuntimeError on observations of shape"),
        (Net(env.layout, sign=-1), "plays otherwise when it is made as Net"),
        (spoilt, "NaN"),
        (Net, "a network is a torch.nn.Module"),
    ]:
        with pytest.raises(ValueError, match=words):
            teeter.save_weights(module, env, path)
    with pytest.raises(ValueError, match=r"should return \(logits, values\)"):
        teeter.evaluate("agnej", [narrow, "random"], options=variants("agnej")[0])
    with pytest.raises(ValueError, match=r"should end in \.safetensors"):
        teeter.save_weights(Net(env.layout), env, tmp_path / "notes.txt")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
