"""`imagine` for an observer: all that is seen stays, and nothing that is hidden shows through."""

import itertools
import lzma
from pathlib import Path

import numpy as np
import pytest
from playing import actions, over, snapshot

import teeter
from teeter.envs.games.jenga import unseen


def thicknesses(env):
    return np.array([block.size[2] for block in env.blocks()])


@pytest.mark.parametrize("options", [{}, {"max_taps": 2}, {"early_touch": True}], ids=str)
def test_an_observer_cannot_tell_an_imagined_tower_from_the_real_one(options):
    env, redrawn = teeter.make("jenga", levels=6, **options), []
    env.reset(seed=3)
    for seed, action in enumerate(itertools.islice(actions(env, daring=0), 12)):
        before, twin = snapshot(env), env.imagine(seed, observer=env.agent_selection)
        assert snapshot(env) == before
        real, imagined = (each.layout.read(each.last()[0]["observation"]) for each in (env, twin))
        assert (twin.last()[0]["action_mask"] == env.last()[0]["action_mask"]).all()
        for field in ("present", "tap", "level", "height", "out"):
            assert imagined["block"][field] == pytest.approx(real["block"][field], abs=1e-3)
        assert imagined["block"]["position"] == pytest.approx(real["block"]["position"], abs=1e-3)
        redrawn.append((thicknesses(twin) != thicknesses(env)).mean())
        env.step(action)
    assert min(redrawn) > 0.9


def test_a_tall_tower_that_leans_far_is_imagined_anew_and_stands():
    """The position is turn 38 of the shipped policy against itself, from seed 102."""
    env, file = teeter.make("jenga"), Path(__file__).with_name("leaning.json.xz")
    env.reset(options={"position": lzma.decompress(file.read_bytes()).decode()})
    twin = env.imagine(0, observer="player_0")
    assert (thicknesses(twin) != thicknesses(env)).all()
    assert not twin.match.table.wait().fallen


@pytest.mark.parametrize("ended", [False, True])
def test_where_no_other_tower_stands_the_copy_still_has_nothing_of_the_real_one(ended, monkeypatch):
    env = teeter.make("jenga", levels=5)
    env.reset(seed=0)
    for action in actions(env, daring=1) if ended else ():
        env.step(action)
    monkeypatch.setattr(unseen, "_agreeing_tower", lambda *given: None)
    twin = env.imagine(0, observer="player_0")
    assert set(thicknesses(twin)) == {0.015}
    assert len({block.position[2] for block in twin.blocks()}) <= 8
    assert twin.match.table.resistance != env.match.table.resistance


def test_an_imagined_friction_fits_the_taps():
    env = teeter.make("jenga", levels=5, friction=(0.1, 1.0))
    for seed in range(5):
        env.reset(seed=seed)
        twin = env.imagine(seed, observer="player_0")
        assert twin.match.options.friction == pytest.approx(env.match.options.friction, abs=0.12)


def test_without_taps_an_imagined_tower_says_nothing_of_which_blocks_are_thin():
    env, true, imagined = teeter.make("jenga", levels=6, max_taps=0), [], []
    for seed in range(10):
        env.reset(seed=seed)
        true += [*thicknesses(env)]
        imagined += [*thicknesses(env.imagine(seed, observer="player_0"))]
    assert abs(np.corrcoef(true, imagined)[0, 1]) < 0.2
    assert np.std(imagined) == pytest.approx(np.std(true), rel=0.25)


def test_blocks_that_felt_loose_are_loose_in_an_imagined_tower():
    env, agreed = teeter.make("jenga", levels=8), []
    for seed in range(5):
        env.reset(seed=seed)
        twin = env.imagine(seed, observer="player_0")
        forces = [[each.match.table.resistance[b] for b in range(18)] for each in (env, twin)]
        agreed += [*np.equal(*np.less(forces, 0.125))]
    assert np.mean(agreed) > 0.9


def test_an_imagined_game_plays_on_and_follows_from_its_seed():
    env = teeter.make("jenga", levels=5, max_turns=4)
    env.reset(seed=0)
    first, again, other = (env.imagine(seed, observer="player_1") for seed in (1, 1, 2))
    assert snapshot(first) == snapshot(again) != snapshot(other)
    for action in actions(first, daring=0):
        first.step(action)
    assert over(first)
    assert first.match.progress.turn > 1


@pytest.mark.parametrize("observer", ["player_2", 0, ""])
def test_an_observer_must_be_a_player(observer):
    env = teeter.make("jenga", levels=4)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="an observer is one of player_0, player_1, not"):
        env.imagine(0, observer=observer)
