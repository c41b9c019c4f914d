"""An agent's environment holds only what its seat can know, unless the agent is privileged."""

import copy
import gc
import json
import pickle
from itertools import islice
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from playing import actions, small, snapshot, variants

import teeter
from teeter.envs.core.match import Match

WAYS = {
    "itself": lambda env: env,
    "deepcopy": copy.deepcopy,
    "pickle": lambda env: pickle.loads(pickle.dumps(env)),
    "position": lambda env: from_position(env),
}


def from_position(env):
    other = teeter.make(env.game.name, **env.game.stored_options())
    other.reset(options={"position": env.position()})
    return other


def hidden(env, name):
    return env.layout.read(env.state()).hidden[name]


def next_card(env, action):
    return hidden(env, "deck")[0]


def next_miss(env, action):
    """Whether the block lands beyond where it would with no error of the hand."""
    exact = copy.deepcopy(env)
    exact.match.table.hand_error = 0
    for each in (env, exact):
        each.step(action)
    return env.blocks()[-1].position[0] > exact.blocks()[-1].position[0]


def thicker(env, action):
    first, second = env.blocks()[-2:]
    return first.size[2] > second.size[2]


class Plain:
    """It plays as `careful` does, and lets tests at its environment."""

    def __init__(self, env, seed):
        self.env, self.careful = env, teeter.agents.load("careful", env, seed)

    def act(self, observation):
        return self.careful.act(observation)


class Peeker(Plain):
    privileged = True


class Copier(Plain):
    """It notes the next card in a copy of its environment."""

    read: ClassVar[list] = []

    def act(self, observation):
        self.read.append(next_card(copy.deepcopy(self.env), None))
        assert (self.env.last()[0]["observation"] == observation["observation"]).all()
        return super().act(observation)


class PeekingCopier(Copier):
    privileged = True


@pytest.mark.parametrize(
    ("game", "secret", "decision", "chance"),
    [
        ("wreck_that_tower", next_card, "block", 0.16),
        ("wreck_that_tower", next_miss, "spot", 0.5),
        ("jenga", thicker, "pick", 0.5),
    ],
)
@pytest.mark.parametrize(("kind", "deals"), [(Plain, 60), (Peeker, 4)])
def test_a_copy_tells_no_more_than_chance_unless_privileged(
    game, secret, decision, chance, kind, deals
):
    env, right = teeter.make(game, **({"levels": 3} if game == "jenga" else {})), []
    for seed in range(deals):
        agent, way = teeter.agents.load(kind, env, seed), list(WAYS.values())[seed % len(WAYS)]
        env.reset(seed=seed)
        for action in actions(env, daring=0):
            if env.last()[4]["decision"] == decision:
                break
            env.step(action)
        truth = secret(copy.deepcopy(env), action)
        right.append(secret(way(agent.env), action) == truth)
    assert np.mean(right) == 1 if kind is Peeker else abs(np.mean(right) - chance) < 0.19


def evaluated(kind):
    teeter.evaluate("wreck_that_tower", [kind], 1, options={"max_turns": 12})


def seated(kind):
    env = teeter.single_seat("wreck_that_tower", kind, max_turns=24)
    careful, (seen, _), done = teeter.agents.load("careful", env), env.reset(seed=0), False
    while not done:
        env = copy.deepcopy(env)  # The opponent must go on following the copy.
        seen, _, *ends, _ = env.step(careful.act(seen))
        done = any(ends)


def trained_against(kind):
    quick = {"games_per_update": 2, "baseline_games": 0, "options": {"max_turns": 12}}
    run = teeter.train("wreck_that_tower", kind.__name__, steps=1, against=kind, **quick)
    assert [name.endswith(" (privileged)") for name in run.against] == [kind is PeekingCopier]


@pytest.mark.parametrize("play", [evaluated, seated, trained_against])
def test_wherever_it_is_seated_only_a_privileged_agent_reads_the_deck(play, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in (Copier, PeekingCopier):
        monkeypatch.setattr(kind, "read", [])
        play(kind)
    assert len(Copier.read) == len(PeekingCopier.read) > 15
    assert np.mean(np.equal(Copier.read, PeekingCopier.read)) < 0.5


@pytest.mark.parametrize("game", teeter.GAMES)
def test_what_an_agent_does_to_its_environment_never_reaches_the_game(game):
    env = small(game, friction=(0.3, 0.5))
    agent = teeter.agents.load(Plain, env)
    env.reset(seed=123456789)
    for action in islice(actions(env, daring=0), 5):
        before = snapshot(env)
        assert agent.env.agent_selection == env.agent_selection
        assert b"123456789" not in json.dumps(agent.env.position()).encode()
        assert hidden(agent.env, "friction") != hidden(env, "friction")
        agent.env.step(action)
        assert snapshot(env) == before
        env.step(action)


def test_an_agent_that_only_looks_pays_for_no_imagined_world(monkeypatch):
    class Looker(Plain):
        def act(self, observation):
            self.env.describe(action := super().act(self.env.last()[0]))
            return action

    monkeypatch.delattr(Match, "imagine")
    options = variants("jenga")[0] | {"max_turns": 2, "observation": "poses"}
    assert teeter.evaluate("jenga", [Looker], 1, options=options).games[0].turns == 2


def test_an_environment_does_not_keep_the_agents_that_were_loaded_with_it():
    env = small("agnej")
    for _ in range(3):
        kept = teeter.agents.load(Plain, env)
    gc.collect()
    assert list(env._followers) == [kept.env]


def test_every_table_and_file_marks_a_privileged_agent(command):
    Path("peeking.py").write_text(
        "class First:\n"
        "    privileged = True\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, seen): return seen['action_mask'].argmax()\n"
    )
    agent, marked = "peeking:First", "peeking:First (privileged)"
    few = "--option blocks=4 --games 2 --workers 1"
    outputs = [
        command(f"eval agnej {agent} random {few} --csv a.csv --games-csv b.csv"),
        command(f"eval agnej {agent} random careful {few}"),
        command(f"puzzles agnej {agent} --count 1 --workers 1"),
        command(f"record agnej '{marked}' random --option max_turns=1 --size 64x64 --out c.gif"),
    ]
    for text in (*outputs[:3], *(Path(name).read_text() for name in ("a.csv", "b.csv", "c.json"))):
        assert marked in text
        assert "random (" not in text
