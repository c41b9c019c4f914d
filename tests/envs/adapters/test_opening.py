import copy
import pickle
from functools import partial

import pytest
from playing import small, snapshot

import teeter


@pytest.mark.parametrize(
    "make", [teeter.make, teeter.single_seat, lambda game: teeter.batch(game, 1)]
)
def test_a_key_that_reset_does_not_understand_warns_and_names_those_that_it_does(make):
    with pytest.warns(UserWarning, match='only "position" and "redraw"') as caught:
        make("agnej").reset(seed=0, options={"start": 1})
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match='"redraw" without a "position"'):
        make("agnej").reset(seed=0, options={"redraw": True})


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [teeter.make, teeter.single_seat, partial(teeter.batch, count=1)])
def test_copies_deal_other_games_unless_the_original_was_seeded(make, copied):
    def deals(original):
        twins = [copied(original) for _ in range(3)]
        for twin in twins:
            twin.reset()
        return {twin.state().tobytes() for twin in twins}

    env = make("jenga", levels=4)
    assert len(deals(env)) == 3
    env.reset(seed=0)
    assert len(deals(env)) == 1


def test_an_imagined_game_does_not_know_the_deals_to_come():
    env = small("jenga")
    env.reset(seed=0)
    twin = env.imagine(1, "player_0")
    for each in (env, twin):
        each.reset()
    assert twin.blocks() != env.blocks()


def test_an_ignored_key_changes_nothing():
    env, plain = small("agnej"), small("agnej")
    with pytest.warns(UserWarning, match='ignores "postion"'):
        env.reset(seed=0, options={"postion": 1})
    plain.reset(seed=0)
    assert snapshot(env) == snapshot(plain)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"blocks": 8}, "given to make"),
        ({"Friction": 0.1}, "given to make"),
        ({"redraw": "no", "position": None}, "True or False"),
        ([1], "a dictionary"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        small("agnej").reset(options=options)
