"""A game's rules and decoder on a bare state, for tests that script the table."""

from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Move


class Moves:
    """Unlike a match, it asks for every decision, even one with a single answer."""

    def __init__(self, spec):
        self.rules, self.decoder = spec.rules, spec.decoder

    def legal(self, state):
        spots = [Move(PLACE, spot) for spot in self.decoder.open_spots(state)]
        return [*spots, *self.rules.legal_moves(state)]

    def play(self, state, move):
        if move.verb == PLACE:
            self.rules.place(state, self.decoder.placement(state, move.row))
        else:
            self.rules.play(state, move)
