import pytest
from playing import small, snapshot

import teeter


@pytest.mark.parametrize(
    "make", [teeter.make, teeter.single_seat, lambda game: teeter.batch(game, 1)]
)
def test_a_key_that_reset_does_not_understand_warns_and_names_those_that_it_does(make):
    with pytest.warns(
        UserWarning, match='"position" and "redraw"; give "friction" to teeter.make'
    ) as caught:
        make("agnej").reset(seed=0, options={"friction": 0.1})
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match='"redraw" without a "position"'):
        make("agnej").reset(seed=0, options={"redraw": True})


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
        ({"redraw": "no", "position": None}, "True or False"),
        ([1], "a dictionary"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        small("agnej").reset(options=options)
