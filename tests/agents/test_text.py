"""Agents that are asked in words, and the seat that is played in words."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import teeter
from teeter.agents import from_text

SHORT = {"max_turns": 2}
GAME = "wreck_that_tower"


def plain(prompt):
    return "Answer: place 0, 0" if "place ALONG" in prompt else "Answer: A"


def slow(prompt):
    """It always needs a second try."""
    return plain(prompt) if "could not be read: 'hmm' does not" in prompt else "Hmm."


def mute(prompt):
    return ""


def test_results_count_retries_and_forfeits_and_their_file_verifies(command):
    agents = [from_text(slow), from_text(mute, retries=3), "careful"]
    result = teeter.evaluate(GAME, agents, 2, options=SHORT)
    replies = result.summary()["replies"]
    assert replies["mute object"] == {"decisions": 4, "retries": 12, "forfeits": 4}
    assert replies["slow object"]["retries"] == replies["slow object"]["decisions"] > 4
    assert (replies["slow object"]["forfeits"], len(replies)) == (0, 2)
    assert "mute object was asked in words: decisions 4, retries 12, forfeits 4" in repr(result)
    for game in (game for game in result.games if "mute object" in game.seats):
        assert (game.outcome, game.losers) == ("forfeit", (game.seats.index("mute object"),))
    result.save("results.json")
    assert command("replay results.json --verify --workers 1 --json")["verified"]
    assert "forfeit: won by" in command("replay results.json --game 0")
    stored = json.loads(Path("results.json").read_text())
    stored["evaluations"][0]["games"][0]["replies"]["0"]["retries"] = 0
    Path("changed.json").write_text(json.dumps(stored))
    assert "checksum" in command("replay changed.json --verify --workers 1", 1)
    assert "replies" not in teeter.evaluate(GAME, "careful", 1, options=SHORT).summary()


def test_the_function_gets_the_text_and_the_labelled_picture_of_the_moment():
    env, given = teeter.make(GAME, observation="poses"), []
    agent = teeter.agents.load(from_text(lambda *each: given.append(each) or "a", True), env)
    env.reset(seed=0)
    assert agent.act(env.last()[0]) == env.parse("A")
    [(prompt, picture)] = given
    assert prompt == env.text()
    assert np.array_equal(picture, env.picture(labels=True))


def test_a_command_takes_a_text_agent_by_its_module_and_name(command):
    Path("asking.py").write_text("import teeter\nagent = teeter.agents.from_text(lambda p: 'B')")
    found = command(f"puzzles {GAME} asking:agent --workers 1 --json")
    assert 0.1 < found["agents"][0]["solved"]["rate"] < 0.4


def test_a_fault_of_the_function_is_an_error_and_no_forfeit():
    with pytest.raises(RuntimeError, match='agent "lambda object" raised ZeroDivisionError'):
        teeter.evaluate(GAME, from_text(lambda prompt: 1 / 0), 1)
    with pytest.raises(ValueError, match='agent "lambda object": a reply is text, not None'):
        teeter.evaluate(GAME, from_text(lambda prompt: None), 1)
    for bad in (["model"], [plain, "perhaps"], [plain, False, -1]):
        with pytest.raises(ValueError, match="from_text"):
            from_text(*bad)


def test_a_text_seat_asks_again_and_then_forfeits():
    env = teeter.text_seat(GAME, seat=1, retries=1)
    with pytest.raises(RuntimeError, match="reset"):
        env.step("A")
    first, _ = env.reset(seed=0)
    assert "You are player_1" in first
    again, *rest, info = env.step("caf\xe9\0")
    assert (rest, info["retries"]) == ([0, False, False], 1)
    assert again.startswith(first)
    assert again.endswith("Tries left before you lose: 1.")
    assert again in env.observation_space
    assert "Try again" not in env.step("A")[0]
    env.step("?")
    last, *rest, info = env.step("?")
    assert (rest, info["outcome"], info["retries"]) == ([-1, True, False], "forfeit", 2)
    assert last.endswith("forfeit: won by player_0")


def test_a_text_seat_wins_when_an_opponent_in_words_gives_up():
    env, ended = teeter.text_seat(GAME, from_text(mute), seat=0), False
    prompt, _ = env.reset(seed=0)
    while not ended:
        prompt, reward, ended, _, info = env.step(plain(prompt))
    assert (reward, info["outcome"]) == (1, "forfeit")
    assert "You are player_0" in prompt


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_text_seat_is_a_gymnasium_environment():
    check_env(teeter.text_seat(GAME), skip_render_check=True)
    env = teeter.text_seat(GAME, pictures=True)
    assert env.reset(seed=0)[0] in env.observation_space
