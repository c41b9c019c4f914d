"""The cards, and the deck that they are drawn from."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np


class Card(StrEnum):
    PLACE_1 = "place_1"
    PLACE_2 = "place_2"
    PLACE_3 = "place_3"
    REMOVE_1 = "remove_1"
    REMOVE_2 = "remove_2"
    REMOVE_3 = "remove_3"
    SWAP = "swap"
    WRECKING_BALL = "wrecking_ball"

    @property
    def places(self) -> int:
        """The number on a Place card, and 0 for any other."""
        return int(self[-1]) if self.startswith("place") else 0

    @property
    def removes(self) -> int:
        """The number on a Remove card, and 0 for any other."""
        return int(self[-1]) if self.startswith("remove") else 0

    @property
    def label(self) -> str:
        return self.replace("_", " ").title()


CARDS = tuple(Card)


@dataclass
class Deck:
    face_down: list[Card]  # The first is drawn next.
    discards: list[Card] = field(default_factory=list)  # The last is the card in play.

    def shuffle(self, rng: np.random.Generator) -> None:
        """Shuffle what is face down. The new order owes nothing to the old one."""
        cards = sorted(self.face_down)
        self.face_down = [cards[index] for index in rng.permutation(len(cards))]

    def draw(self, rng: np.random.Generator) -> Card:
        if not self.face_down:
            self.face_down, self.discards = self.discards, []
            self.shuffle(rng)
        self.discards.append(self.face_down.pop(0))
        return self.discards[-1]
