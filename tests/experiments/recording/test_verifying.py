"""Results files: what they hold, and `teeter replay` on them."""

import json
import sys
from pathlib import Path

import pytest
import torch
from own_networks import Flat
from playing import variants

import teeter
from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.experiments.cli import watching
from teeter.experiments.evaluation.records import AgentRecord, StoredGame
from teeter.experiments.recording import replays

SMALL = {"levels": 3}
VERIFY = "replay r.json --verify --workers 1"


class Shifting:
    """It draws its moves and adjusts each at random, and forfeits at its fourth."""

    privileged = True

    def __init__(self, env, seed):
        self.space, self.moves = env.action_space("player_0"), 0
        self.space.seed(seed)

    def act(self, observation):
        self.moves += 1
        return self.space.sample(observation["action_mask"]) if self.moves < 4 else 10**30


@pytest.fixture(scope="module")
def result():
    return teeter.evaluate("jenga", ["careful", "random"], 4, options=SMALL, seed=1)


@pytest.fixture
def stored(result, command):
    result.save("r.json")
    return json.loads(Path("r.json").read_text())


def checksums(*agents):
    return [AgentRecord.of(each) for each in resolve_agents(agents, Game("jenga", SMALL))]


def resealed(game):
    """As someone would who meant the change."""
    game.update(json.loads(StoredGame(**game).sealed().model_dump_json()))


@pytest.mark.parametrize("game", teeter.GAMES)
def test_adjusted_placements_and_forfeits_are_stored_and_play_again(game, command):
    options = variants(game)[0] | {"illegal": "forfeit"}
    if Game(game).spec.decoder.adjusted:
        options["placing"] = "continuous"
    result = teeter.evaluate(game, [Shifting, "careful"], 4, options=options)
    actions = [action for record in result.games for action in record.actions]
    assert 10**30 in actions
    assert any(isinstance(action, dict) for action in actions) == ("placing" in options)
    env, record = teeter.make(game, **options), result.games[1]
    env.reset(seed=record.seed)
    for action in record.actions:
        env.step(action)
    assert (env.last()[4]["outcome"], env.last()[4]["turn"]) == (record.outcome, record.turns)

    result.save("r.json")
    found = command(f"{VERIFY} --json")
    assert (found["verified"], found["games"]) == (True, 4)
    assert [agent["privileged"] for agent in found["evaluations"][0]["agents"]] == [True, False]
    assert command("replay r.json --game 1 --json")["turns"] == record.turns


def test_a_round_robin_verifies_on_workers(command):
    line = "eval jenga careful random style:low --option levels=2 --games 3"
    printed = command(f"{line} --workers 1 --out r.json --json")
    found = command("replay r.json --verify --workers 2 --json")
    assert found["evaluations"][0]["summary"] | {"timing": printed["timing"]} == printed
    assert {"teeter", "mujoco"} <= found["versions"].keys()
    assert "r.json exists" in command(f"{line} --out r.json", 2)


def test_every_changed_action_is_found_even_one_that_changes_no_result(stored, command):
    game, causes = stored["evaluations"][0]["games"][2], set()
    env, original = teeter.make("jenga", **SMALL), list(game["actions"])
    env.reset(seed=game["seed"])
    for place, action in enumerate(original[:5]):
        legal = env.last()[0]["action_mask"].nonzero()[0].tolist()
        for other in [*sorted(set(legal) - {action})[:1], *[10_000] * (place == 1)]:
            game["actions"] = [*original[:place], other, *original[place + 1 :]]
            Path("r.json").write_text(json.dumps(stored))
            found = command("replay r.json --game 2 --verify --json", 1)
            assert found["difference"].startswith("in game 2")
            causes.add(found["difference"].split()[-1])
        env.step(action)
    assert {"illegal", "checksum"} <= causes
    assert command(f"{VERIFY} --json", 1)["differing"] == [2]


def change_score(part):
    part["games"][3]["scores"][0] += 1
    resealed(part["games"][3])


def swap_seats(part):
    part["games"][1]["seats"].reverse()
    resealed(part["games"][1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (change_score, "in game 3: its actions give the scores"),
        (swap_seats, "in game 1: another deal or seating was due"),
        (lambda part: part["games"][0]["actions"].pop(), "in game 0: it goes on after"),
        (lambda part: part["games"][0]["actions"].append(0), "the game is already over"),
        (lambda part: part["games"].pop(), "in game 3: it is missing"),
        (lambda part: part["games"].append(part["games"][0]), "in game 4: it is one too many"),
        (lambda part: part["games"].__setitem__(2, part["games"][0]), "in game 2: another deal"),
        (lambda part: part["summary"]["agents"][1]["wins"].update(rate=0.9), "agents.1.wins.rate"),
        (lambda part: part["summary"].update(rating=900), "in the summary.rating"),
        (lambda part: part["agents"][0].update(privileged=True), "from its checksum"),
    ],
)
def test_a_change_fails_to_verify_and_is_named(change, message, stored, command):
    change(stored["evaluations"][0])
    Path("r.json").write_text(json.dumps(stored))
    assert message in command(VERIFY, 1)


def test_a_game_that_differs_says_if_it_was_played_with_other_versions(stored, command):
    change_score(stored["evaluations"][0])
    Path("r.json").write_text(
        json.dumps(stored | {"versions": stored["versions"] | {"mujoco": "9"}})
    )
    assert "(it was played with mujoco 9, unlike here)" in command(VERIFY, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_verifies_as_an_editor_saves_it(encoding, stored, command):
    text = json.dumps(stored, indent=1, sort_keys=True).replace(".0,", ",")
    before = command(f"{VERIFY} --json")
    Path("r.json").write_text(text, encoding, newline="\r\n")
    assert command(f"{VERIFY} --json") == before


def test_a_damaged_file_gets_one_error_and_nothing_that_a_file_names_is_imported(stored, command):
    Path("planted.py").touch()
    text = json.dumps(stored)
    for damaged, message in (
        (text[:-40], "is cut short"),
        (text.replace('"actions"', '"moves"'), "damaged results file: evaluations.0.games.0"),
        (json.dumps(stored | {"format_version": 2}), "upgrade Teeter"),
        (text.replace("teeter/jenga-v1", "planted:SPEC"), "no file makes Teeter import code"),
    ):
        Path("r.json").write_text(damaged)
        assert message in command(VERIFY, 2)
    Path("r.json").write_text(text.replace("careful", "planted:Agent"))
    command(VERIFY, 1)
    assert "planted" not in sys.modules


def test_a_game_is_shown_in_every_way_as_its_replay_would_be(stored, result, command, monkeypatch):
    record, game = result.games[1], Game("jenga", SMALL)
    filmed = replays.film(game, resolve_agents(record.seats, game), record.seed)
    Path("one.json").write_bytes(replays.as_json(filmed))
    assert command("replay r.json --game 1") == command("replay one.json")
    for kind, flags in (("png", "--strip 2 --captions"), ("gif", "--speed 100 --workers 1")):
        command(f"replay r.json --game 1 --out a.{kind} --size 64x64 {flags}")
        command(f"replay one.json --out b.{kind} --size 64x64 {flags}")
        assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()
    pages = []
    monkeypatch.setattr(watching, "_serve", lambda port, set_up: pages.append(set_up()))
    command("replay r.json --game 1 --browser")
    last = pages[0].questions["frame"]({"step": len(record.actions)})
    assert tuple(last["scores"]) == record.scores

    listed = command("replay r.json")
    assert "Game 1. random: loss, careful: win; fall after turn" in listed
    assert str(result) in listed
    assert "holds 4 games; choose one with --game" in command("replay r.json --out c.png", 2)
    assert "--game is 0 to 3" in command("replay r.json --game 4", 2)
    assert "is a replay" in command("replay one.json --game 0", 2)
    assert "it is a results file" in command("record jenga random --out r.gif --overwrite", 2)


def test_a_caption_has_room_for_the_mark_of_a_privileged_agent():
    game = Game("jenga", {"levels": 2, "illegal": "forfeit"})
    [name, _] = replays.film(game, resolve_agents([Shifting], game), 0).names
    assert f"{name:.24}".endswith("Shifting (privileged)")


def test_weights_have_one_checksum_as_a_module_and_as_a_file(command):
    env = teeter.make("jenga", **SMALL)
    module = Flat(env.layout)
    teeter.save_weights(module, env, "w.safetensors")
    entrants = resolve_agents([module, "w.safetensors", "search:2:w.safetensors"], env.game, Flat)
    [(digest, content)] = {(r.checksum, r.checksum_of) for r in map(AgentRecord.of, entrants)}
    with torch.no_grad():
        module.value.bias += 1e-6
    assert (len(digest), content) == (64, "weights")
    assert checksums(module)[0].checksum != digest


def test_a_class_has_the_checksum_of_its_source_and_an_object_has_none(command):
    source = (
        "class A:\n def __init__(s, env, seed): ...\n def act(s, o): return {}\nclass B(A): ..."
    )
    for name, action in (("first", 0), ("copied", 0), ("edited", 1)):
        Path(f"{name}_agent.py").write_text(source.format(action))
    names = "first_agent:A", "first_agent:B", "edited_agent:A", "careful", "style:low", "random"
    found = checksums(*names, "copied_agent:A")
    assert {record.checksum_of for record in found} == {"source"}
    assert len({record.checksum for record in found}) == len(names)
    assert found[0].checksum == found[-1].checksum
    kind = sys.modules["first_agent"].A
    typed_in = type("Typed", (kind,), {"__module__": "a_notebook"})
    for record in checksums(kind(None, 0), typed_in):
        assert (record.checksum, record.checksum_of) == (None, None)
