import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import variants

import teeter
from teeter.envs.core.match import Match

SMALL = {"blocks": 4}
ARRAYS = ("observation", "action_mask", "mover", "rewards", "terminated", "truncated", "seed")


def any_legal(step, rng):
    return (rng.random(step.action_mask.shape) * step.action_mask).argmax(axis=1)


def contents(step):
    finished = [(row, g.seed, g.observations.tobytes()) for row, g in step.finished.items()]
    return [getattr(step, name).tobytes() for name in ARRAYS], finished


def history(games, seed, steps):
    rng, seen = np.random.default_rng(0), [games.reset(seed)]
    for _ in range(steps):
        seen.append(games.step(any_legal(seen[-1], rng)))
    return [contents(step) for step in seen]


@pytest.mark.parametrize("game", teeter.GAMES)
def test_each_row_is_the_game_that_its_seed_deals_by_itself(game):
    options, rng = {**variants(game)[0], "max_turns": 2}, np.random.default_rng(0)
    games, envs = teeter.batch(game, 3, **options), [teeter.make(game, **options) for _ in range(3)]
    step, ended, fresh = games.reset(seed=1), 0, range(3)
    while ended < 4:
        for row in fresh:
            envs[row].reset(seed=step.seed[row])
        for row, env in enumerate(envs):
            assert env.agent_selection == f"player_{step.mover[row]}"
            assert np.array_equal(step.observation[row], env.last()[0]["observation"])
            assert np.array_equal(step.action_mask[row], env.last()[0]["action_mask"])
        actions, before = any_legal(step, rng), step
        step = games.step(actions)
        for row, env in enumerate(envs):
            env.step(actions[row])
            _, _, terminated, truncated, info = env.last()
            assert step.rewards[row].tolist() == list(env.rewards.values())
            assert (step.terminated[row], step.truncated[row]) == (terminated, truncated)
            assert (row in step.finished) == (terminated or truncated)
            if over := step.finished.get(row):
                assert (over.outcome, over.turns) == (info["outcome"], info["turn"])
                assert [f"player_{seat}" for seat in over.winners] == info["winners"]
                assert over.seed == before.seed[row] != step.seed[row]
                last = [env.observe(player)["observation"] for player in env.possible_agents]
                assert np.array_equal(over.observations, last)
        fresh, ended = step.finished, ended + len(step.finished)


@settings(max_examples=5)
@given(st.integers(0, 2**70), st.integers(1, 4))
def test_a_seed_fixes_each_rows_deals_whatever_the_count(seed, count):
    few, more = (teeter.batch("agnej", n, **SMALL) for n in (count, count + 1))
    deals = [
        [*games.reset(seed).seed[:count], *games.reset().seed[:count]] for games in (few, more)
    ]
    assert deals[0] == deals[1]
    assert len({*deals[0], *few.reset(seed + 1).seed}) == 3 * count


def test_workers_give_the_same_games_and_one_that_dies_is_an_error():
    expected, before = (
        history(teeter.batch("agnej", 5, **SMALL), 3, 25),
        psutil.Process().children(),
    )
    assert any(finished for _, finished in expected)

    def workers():
        new = set(psutil.Process().children()).difference(before)
        return [child for child in new if "popen_loky" in " ".join(child.cmdline())]

    with teeter.batch("agnej", 5, workers=2, **SMALL) as games:
        assert history(games, 3, 25) == expected
        step, (victim, _) = games.reset(), workers()
        victim.kill()
        with pytest.raises(RuntimeError, match="a worker died"):
            games.step(step.action_mask.argmax(axis=1))
        assert not workers()
        assert history(games, 3, 2) == expected[:3]
    assert not workers()


def test_a_script_needs_no_guard_and_leaves_no_worker_behind(tmp_path):
    """With a user's own settings for threads, and with no call of `close`."""
    (tmp_path / "mine.py").write_text("""
import psutil, teeter
games = teeter.batch("agnej", 2, workers=2, blocks=4)
games.step(games.reset(seed=0).action_mask.argmax(axis=1))
print(*(child.pid for child in psutil.Process().children() if "popen" in str(child.cmdline())))
""")
    plain = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    done = subprocess.run(
        [sys.executable, "mine.py"], cwd=tmp_path, env=plain, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [psutil.pid_exists(int(pid)) for pid in done.stdout.split()] == [False, False]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda legal: legal[:2], r"shape \(3,\), not int64 in the shape \(2,\)"),
        (lambda legal: legal[:, None], r"shape \(3, 1\)"),
        (lambda legal: legal[0], r"shape \(\)"),
        (lambda legal: legal * 1.0, "not float64"),
        (lambda legal: legal > 0, "not bool"),
        (lambda legal: [0, [1], 2], "cannot read"),
        (lambda legal: [*legal[:2], -1], r"illegal action -1 in game 2; its legal actions are \["),
        (lambda legal: [*legal[:2], 10**6], "illegal action 1000000 in game 2"),
        (lambda legal: [legal[0], 0, legal[2]], "illegal action 0 in game 1"),
    ],
)
def test_bad_actions_change_nothing(spoil, message):
    games, twin = (teeter.batch("agnej", 3, **SMALL) for _ in range(2))
    step, _ = games.reset(seed=0), twin.reset(seed=0)
    legal = step.action_mask.argmax(axis=1)
    step.action_mask[:] = 1  # A step's arrays are the caller's own.
    with pytest.raises(ValueError, match=message):
        games.step(spoil(legal))
    with pytest.raises(ValueError, match="seed"):
        games.reset(seed=-1)
    assert contents(games.step(legal)) == contents(twin.step(legal.astype(np.uint16)))


def test_an_illegal_action_can_forfeit_its_own_game():
    games = teeter.batch("agnej", 2, illegal="forfeit", **SMALL)
    step = games.step([games.reset(seed=0).action_mask[0].argmax(), -1])
    assert (step.terminated.tolist(), step.rewards[1].tolist()) == ([False, True], [-1, 1])
    assert step.finished[1].outcome == "forfeit"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "count=0"),
        ({"count": 10**6}, "16384"),
        ({"count": 2.5}, "integer"),
        ({"workers": 0}, "workers must be 1 to"),
        ({"block": 4}, 'did you mean "blocks"'),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        teeter.batch("agnej", **{"count": 2, **arguments})


def test_only_games_that_are_in_progress_can_be_stepped(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    games = teeter.batch("agnej", 1, workers=4, **SMALL)
    assert games.workers == 1
    with pytest.raises(RuntimeError, match="reset"):
        games.step([0])
    legal = games.reset(seed=0).action_mask.argmax(axis=1)
    with monkeypatch.context() as patch:
        patch.setattr(Match, "apply_action", interrupt)
        with pytest.raises(KeyboardInterrupt):
            games.step(legal)
    with pytest.raises(RuntimeError, match="reset"):
        games.step(legal)
