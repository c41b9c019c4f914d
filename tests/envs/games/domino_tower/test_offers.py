"""The short cuts behind the masks give what trying every spot gives."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from teeter.envs.games.domino_tower.bans import Origin
from teeter.envs.games.domino_tower.offers import STANCES, Offers
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, dominoes, sticks
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.geometry.structure import Structure


def jumble(options, rng):
    """Sticks on any spot that fits, whether or not they would stand."""
    structure = Structure.of({0: STICK.at((0, 0, 0.0705)), **dominoes(options)})
    for stick in range(1, 10):
        offers = Offers(options, survey(structure).supports)
        target = rng.choice(offers.open_targets(structure))
        spots = offers.on(structure, target, rng.choice(offers.open_stances(structure, target)))
        structure = structure.plus(Structure.of({stick: spots.block(rng.choice(spots.open))}))
    return structure


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.none() | st.integers(1, 9))
def test_open_targets_and_stances_are_exactly_those_with_a_spot(seed, must_rise, arches, taken):
    options = DominoTowerOptions(storeys=3, must_rise=must_rise, limit_arches=arches)
    structure = jumble(options, np.random.default_rng(seed))
    origin = Origin.of(structure, taken) if taken else None
    structure = structure.without([taken])
    offers, tried = Offers(options, survey(structure).supports, origin), {}
    for stick in sticks(structure):
        tried[stick] = [i for i in range(len(STANCES)) if offers.on(structure, stick, i).open]
        assert offers.open_stances(structure, stick) == tried[stick]
    assert offers.open_targets(structure) == [stick for stick in tried if tried[stick]]
