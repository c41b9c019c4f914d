"""The short cuts behind the masks give what trying every spot gives."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from teeter.envs.games.agnej import offers
from teeter.envs.games.agnej.field import smallest_field
from teeter.envs.games.agnej.offers import PIECE, STANCES, Hold, OnBlock
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.structure import EMPTY, Structure

seeds = st.integers(0, 2**32)


def add(structure, spots, rng):
    spot = rng.choice(np.flatnonzero(spots.fits))
    return structure.plus(Structure.of({len(structure): spots.block(spot)}))


def foundations(count, field_size, rng):
    structure = EMPTY
    for _ in range(count):
        stance = STANCES[rng.choice(offers.field_stances(structure, field_size)[:4])]
        regions = offers.field_regions(structure, field_size, stance)
        region = rng.choice(np.flatnonzero(regions.fits))
        spots = offers.on_field(field_size, region).spots(structure, offers.PIECE, stance, TABLE)
        structure = add(structure, spots, rng)
    return structure


def jumble(seed):
    """Blocks in any stance on any spot that fits, whether or not they would stand."""
    rng = np.random.default_rng(seed)
    structure = foundations(3, 0.3, rng)
    for _ in range(12):
        target = rng.choice(offers.open_targets(structure))
        stance = STANCES[rng.choice(offers.open_stances(structure, target, Hold.ONE))]
        structure = add(structure, OnBlock().spots(structure, PIECE, stance, target), rng)
    return structure


def tried(structure, target, hold):
    """The stances that have a spot, found by making all their spots."""
    each = (OnBlock(hold).spots(structure, PIECE, stance, target) for stance in STANCES)
    return [stance for stance, spots in enumerate(each) if spots.open]


@settings(max_examples=12)
@given(seeds)
def test_open_targets_and_stances_are_exactly_those_with_a_spot(seed):
    structure = jumble(seed)
    blocks = structure.ids.tolist()
    fitting = [block for block in blocks if tried(structure, block, Hold.ONE)]
    assert offers.open_targets(structure) == fitting
    for block in blocks:
        for hold in Hold:
            assert offers.open_stances(structure, block, hold) == tried(structure, block, hold)


@settings(max_examples=20)
@given(seeds, st.sampled_from(Hold))
def test_no_offered_placement_cuts_a_standing_block(seed, hold):
    structure, rng = jumble(seed), np.random.default_rng(seed)
    target = rng.choice(offers.open_targets(structure))
    for stance in offers.open_stances(structure, target, hold)[::3]:
        spots = OnBlock(hold).spots(structure, PIECE, STANCES[stance], target)
        for block in offers.aims(spots, rng.choice(np.flatnonzero(spots.fits)), hold):
            assert gaps(Structure.of({0: block}), structure)[0].min() > -1e-4


@settings(max_examples=15)
@given(seeds, st.integers(2, 8))
def test_every_foundation_fits_inside_the_smallest_field(seed, players):
    side = smallest_field(players)
    structure = foundations(players, side, np.random.default_rng(seed))
    reach = structure.reach(np.broadcast_to(np.eye(3)[:2], (players, 2, 3)))
    assert (np.abs(structure.position[:, :2]) + reach).max() <= side / 2 + 1e-9
