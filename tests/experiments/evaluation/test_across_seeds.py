"""The intervals of `teeter compare`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.special import expit

from teeter.experiments.evaluation.across_seeds import Meeting


def meeting(shares, games=1000, rivals_vary=False):
    return Meeting("a", "b", np.array(shares, float), games, rivals_vary)


def test_against_a_fixed_opponent_the_interval_is_students_over_the_runs():
    runs = [0.45, 0.5, 0.62]
    expected = stats.ttest_1samp(runs, 0).confidence_interval()
    assert meeting(np.c_[runs]).interval == pytest.approx(tuple(expected))


def test_between_groups_the_interval_is_welchs():
    ours, theirs = np.array([0.1, 0.14, 0.2]), np.array([0.0, 0.05, 0.06, 0.2])
    expected = stats.ttest_ind(0.5 + ours, theirs, equal_var=False).confidence_interval()
    found = meeting(0.5 + ours[:, None] - theirs, rivals_vary=True).interval
    assert found == pytest.approx(tuple(expected))


def test_runs_that_all_win_every_game_are_not_certain_to():
    assert meeting([[1], [1], [1]], games=10).interval == pytest.approx((0.8865, 1), abs=1e-4)


def test_one_run_on_either_side_gives_no_interval():
    assert meeting([[0.7]]).interval is None
    assert meeting([[0.7], [0.6]], rivals_vary=True).interval is None


@settings(max_examples=30)
@given(arrays(float, st.tuples(*[st.integers(2, 4)] * 2), elements=st.integers(0, 10)))
def test_an_interval_holds_its_mean_and_is_the_same_from_the_other_side(wins):
    ours, theirs = meeting(wins / 10, 10, True), meeting(1 - wins.T / 10, 10, True)
    low, high = ours.interval
    assert 0 <= low <= ours.points <= high <= 1
    assert (1 - high, 1 - low) == pytest.approx(theirs.interval)


@pytest.mark.parametrize("rivals", [1, 3])
def test_groups_that_are_equal_but_for_their_seeds_are_seldom_told_apart(rivals):
    """An interval over the games alone would tell them apart in about half of these."""
    rng, told_apart, trials = np.random.default_rng(0), 0, 200
    for _ in range(trials):
        gaps = rng.normal(0, 0.5, (3, 1)) - rng.normal(0, 0.5 * (rivals > 1), rivals)
        low, high = meeting(rng.binomial(100, expit(gaps)) / 100, 100, rivals > 1).interval
        told_apart += not low <= 0.5 <= high
    assert 0 < told_apart / trials < 0.08
