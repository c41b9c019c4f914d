"""Agnej's hints, against sums done by hand and against what the simulator then does."""

import copy

import numpy as np
import pytest
from playing import over

import teeter

FLAT, ON_END = 0, 8
CENTRE, SIDE = 24, 7


def founded(stance=FLAT, **options):
    """Two foundations, of which the second, in this stance, is to be built on."""
    env = teeter.make("agnej", hand_error=0, **options)
    env.reset(seed=0)
    for held, region in ((FLAT, 8), (stance, 40)):
        do(env, ("hold_one", held), ("region", region), ("place", CENTRE))
    return env


def do(env, *moves):
    for move in moves:
        env.step(env.layout.action(*move))


def seen(env):
    return env.layout.read(env.last()[0]["observation"])


def test_a_block_on_end_has_only_its_own_base_as_a_footing():
    env = founded()
    do(env, ("hold_one", ON_END), ("place", CENTRE))
    block = seen(env)["block"][2]
    assert (block["margin"], block["balance_with"]) == pytest.approx((0.0075, 0.0075))


def test_a_load_that_bears_near_the_edge_of_a_narrow_block_has_little_margin():
    """It is far inside the top of the foundation, but 4 mm from the edge of the block on end."""
    env = founded()
    do(env, ("hold_one", ON_END + 2), ("place", CENTRE), ("target", 2), ("hold_one", FLAT))
    do(env, ("place", CENTRE + 2), ("hold_one", FLAT))
    block = seen(env)["block"][2]
    assert (block["margin"], block["strain"]) == pytest.approx((0.004, 0.003), abs=3e-4)


def test_a_spots_balance_counts_the_pieces_own_joint():
    env = founded()
    do(env, ("hold_one", FLAT))
    spots = seen(env)["spot"]
    assert spots["balance"][CENTRE + 2 * SIDE] == pytest.approx(0.0375 * 0.12, abs=3e-4)
    assert spots["balance"][CENTRE + 3 * SIDE] < 0


@pytest.mark.parametrize("seed", range(6))
def test_a_clear_balance_foretells_whether_a_placement_stands(seed):
    """On structures that are built at random, with any hold and stance, from spots that stand."""
    env, rng, checked = (
        teeter.make("agnej", hand_error=0, blocks=12),
        np.random.default_rng(seed),
        0,
    )
    env.reset(seed=seed)
    while not over(env) and env.last()[4]["decision"] != "take":
        mask, spots = env.last()[0]["action_mask"], seen(env)["spot"]
        places = env.layout.open_rows(mask, "place")
        if not len(places) or not seen(env)["block"]["chosen"].any():
            legal = [
                a for a in mask.nonzero()[0] if not env.describe(a).startswith(("nud", "prop"))
            ]
            env.step(rng.choice(legal))
            continue
        clear = places[np.abs(spots["balance"][places]) > 0.0025]
        for spot in rng.permutation(clear)[:5]:
            twin, checked = copy.deepcopy(env), checked + 1
            do(twin, ("place", spot))
            assert over(twin) == (spots["balance"][spot] < 0)
        do(env, ("place", rng.choice(places[np.argsort(-spots["balance"][places])[:4]])))
    assert checked >= 5
