import csv
import pickle
import sys
import threading
from pathlib import Path
from types import ModuleType

import pytest

import teeter
from teeter.agents.scripted.jenga.careful import Careful
from teeter.experiments.cli.app import main

SMALL = {"levels": 3}


def first_legal():
    """A class that no worker can import, as one in a script or a notebook is."""

    class First:
        def __init__(self, env=None, seed=0):
            self.decisions = 0

        def act(self, observation):
            self.decisions += 1
            return int(observation["action_mask"].argmax())

    return First


def test_each_game_has_a_record_and_the_summary_is_the_commands(command):
    result = teeter.evaluate("jenga", ["careful", "random"], 6, options=SMALL, seed=4)
    line = "eval jenga careful random --option levels=3 --games 6 --seed 4 --workers 1 --json"
    printed, summary = command(f"{line} --games-csv games.csv"), result.summary()
    assert printed.pop("timing").keys() == summary.pop("timing").keys()
    assert printed == summary
    assert [game.seats for game in result.games] == [
        ("careful", "random"),
        ("random", "careful"),
    ] * 3
    won = [game for game in result.games if game.seats[game.winners[0]] == "careful"]
    assert len(won) == summary["agents"][0]["wins"]["count"]
    assert f"careful: wins {len(won) / 6:.1%}" in str(result)
    rows = csv.DictReader(Path("games.csv").read_text().splitlines())
    for row, game in zip(rows, result.games, strict=True):
        winner = game.winners[0]
        assert (int(row["seed"]), int(row["turns"]), row["outcome"]) == (
            game.seed,
            game.turns,
            "fall",
        )
        assert (row[f"agent_{winner}"], row[f"result_{winner}"]) == (game.seats[winner], "win")
        assert float(row[f"score_{winner}"]) == game.scores[winner]


def test_a_name_a_class_and_its_path_play_the_same_games():
    ways = "careful", Careful, "teeter.agents.scripted.jenga.careful:Careful"
    results = [teeter.evaluate("jenga", [way, "random"], 4, options=SMALL) for way in ways]
    assert len({tuple((g.winners, g.turns) for g in result.games) for result in results}) == 1


def test_classes_and_objects_of_a_script_play_on_workers_as_they_do_here():
    kind = first_legal()
    agents = [kind, kind(), kind(), "random"]
    here, there = (teeter.evaluate("jenga", agents, 2, options=SMALL, workers=n) for n in (1, 2))
    assert here.games == there.games
    assert [entry["name"] for entry in here.summary()["ratings"][1:]] == [
        "First object",
        "First object 2",
        "random",
    ]
    assert agents[1].decisions > 0  # One worker is this process, which plays the object itself.


def test_an_agent_that_keeps_its_environment_sees_the_game_that_is_played():
    class Watching(Careful):
        def __init__(self, env, seed):
            super().__init__(env, seed)
            self.env = env

        def act(self, observation):
            shown, _, over, _, info = self.env.last()
            assert (shown["observation"] == observation["observation"]).all()
            assert not over
            self.env.imagine(0).step(action := super().act(observation))
            turns.append(info["turn"])
            return action

    turns = []
    [game] = teeter.evaluate("jenga", Watching, 1, options={"levels": 5}).games
    assert max(turns) == game.turns > 0


def test_what_cannot_reach_a_worker_is_named_before_any_game(monkeypatch):
    locked, heard = first_legal()(), []
    locked.lock = threading.Lock()
    only_here = ModuleType("only_here")
    only_here.First = type("First", (first_legal(),), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", only_here)
    for agent, cause in ((locked, "lock"), (only_here.First, "No module named 'only_here'")):
        with pytest.raises(ValueError, match=f'First.*" cannot be sent to a worker .*{cause}'):
            teeter.evaluate(
                "jenga", [agent, "random"], workers=2, progress=lambda *a: heard.append(a)
            )
        assert len(teeter.evaluate("jenga", agent, 1, options=SMALL).games) == 1
    assert not heard


def test_progress_counts_the_games_of_a_round_robin():
    done, options = [], {"levels": 2, "players": 1}
    agents = ["careful", "random", first_legal()]
    teeter.evaluate(
        "jenga", agents, 2, options=options, progress=lambda share, _: done.append(share)
    )
    assert done == pytest.approx([n / 12 for n in range(1, 13)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": []}, "at least one agent"),
        ({"agents": [3]}, "a class or an object with a method act"),
        ({"games": 0}, "games=0"),
        ({"games": 2.5}, "integer"),
        ({"seed": -1}, "seed=-1"),
        ({"workers": "two"}, "workers must be 1 to"),
        ({"progress": True}, "progress is a function"),
        ({"cluster": 3}, "cluster is an address"),
        ({"options": ["levels"]}, "a dictionary"),
        ({"options": {"level": 3}}, 'did you mean "levels"'),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        teeter.evaluate("jenga", **{"agents": "random", **arguments})


def test_a_network_plays_the_same_games_together_as_beside_an_object(batches):
    """An object may remember its game, so it is given one game after another."""
    kind = first_legal()
    results, largest = [], []
    for rival in (kind, kind()):
        games = teeter.evaluate("agnej", ["trained", rival], 8, options={"blocks": 6}).games
        results.append([(game.seed, game.scores, game.turns) for game in games])
        largest.append(max(batches))
        batches.clear()
    assert results[0] == results[1]
    assert largest == [4, 1]


def raising(error, when):
    class Faulty(Careful):
        def __init__(self, env, seed):
            if when == "made":
                raise error()

        def act(self, observation):
            raise error()

    return Faulty


def unpicklable():
    return ValueError(threading.Lock())


@pytest.mark.parametrize("when", ["made", "asked"])
@pytest.mark.parametrize("error", [StopIteration, SystemExit, GeneratorExit, unpicklable])
def test_whatever_an_agent_raises_is_told_with_its_name_and_traceback(error, when):
    with pytest.raises(RuntimeError, match=r'agent ".*:Faulty" raised') as caught:
        teeter.evaluate("jenga", [raising(error, when), "random"], 2, options=SMALL)
    # As it comes from a pool's worker. Once Dask is imported, `pickle` would add the cause.
    _, [story] = pickle.loads(pickle.dumps(caught.value.__reduce__()))
    assert "raise error()" in story
    assert type(error()).__name__ in story


def test_an_agent_that_exits_fails_the_command(command, capfd):
    Path("quitter.py").write_text(
        "import sys\nclass Agent:\n def __init__(s, env, seed): ...\n def act(s, o): sys.exit()"
    )
    assert main(["eval", "agnej", "quitter:Agent", "--workers", "1"]) == 1
    assert 'teeter: agent "quitter:Agent" raised SystemExit\nTraceback' in capfd.readouterr().err


def test_the_spelling_of_a_name_changes_no_game():
    ways = ["random", "random"], ["Random", "random"]
    plain, mixed = (teeter.evaluate("jenga", way, 4, options=SMALL).games for way in ways)
    assert plain == mixed
