"""Wreck That Tower's options."""

from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teeter.envs.core.options import GameOptions
from teeter.envs.games.wreck_that_tower.cards import CARDS, Card
from teeter.envs.geometry.block import Block
from teeter.envs.settings import Settings

MAX_SEATS = 4
# The most blocks in one set. A game has two sets.
MAX_SET = 20

# m. A thinner block is lost in the hand's error, and a longer one would dwarf the base.
Edge = Annotated[float, Field(ge=0.005, le=0.1)]
Copies = Annotated[int, Field(ge=0, le=50)]

_block = lru_cache(maxsize=256)(Block)  # Every decision asks for the same few.


class Piece(Settings):
    """One kind of block."""

    size: tuple[Edge, Edge, Edge]
    shape: Literal["box", "cylinder"] = "box"
    count: int = Field(default=2, ge=1, le=MAX_SET)
    mass: float | None = Field(default=None, ge=0.001, le=0.5)

    @model_validator(mode="after")
    def _is_a_block(self) -> Self:
        self.block()
        return self

    def block(self) -> Block:
        return _block(self.size, (0, 0, 0), mass=self.mass, shape=self.shape)

    @property
    def label(self) -> str:
        edges = self.size[1:] if self.shape == "cylinder" else self.size
        return f"{' x '.join(f'{edge * 1000:g}' for edge in edges)} {self.shape}"


class CardCounts(Settings):
    """How many of each card a deck holds."""

    place_1: Copies = 0
    place_2: Copies = 0
    place_3: Copies = 0
    remove_1: Copies = 0
    remove_2: Copies = 0
    remove_3: Copies = 0
    swap: Copies = 0
    wrecking_ball: Copies = 0

    def cards(self) -> list[Card]:
        return [card for card in CARDS for _ in range(getattr(self, card))]


_SET = (
    Piece(size=(0.03, 0.03, 0.03)),
    Piece(size=(0.06, 0.02, 0.02)),
    Piece(size=(0.06, 0.03, 0.012)),
    Piece(size=(0.045, 0.03, 0.02)),
    Piece(size=(0.03, 0.03, 0.03), shape="cylinder"),
)
_DECK = CardCounts(
    place_1=8, place_2=8, place_3=4, remove_1=3, remove_2=2, remove_3=1, swap=4, wrecking_ball=6
)


class WreckOptions(GameOptions):
    players: int = Field(2, ge=2, le=MAX_SEATS)
    """How many play: 2, 3 or 4. Three or four draft their blocks, unless they are teams."""
    teams: bool = False
    """Four players sit as A, B, A, B, and each team shares one set."""
    blocks: tuple[Piece, ...] = _SET
    """One of the two equal sets, of 1 to 20 blocks: a list of kinds. Each has a `size` (three
    edges of 0.005 to 0.1 m; d, d, h for a cylinder), and may have a `shape` (`box` or
    `cylinder`), a `count` (2) and a `mass` (0.001 to 0.5 kg; wood's)."""
    deck: CardCounts = _DECK
    """How many there are, up to 50, of `place_1` to `place_3`, `remove_1` to `remove_3`, `swap`
    and `wrecking_ball`. A card that is not named is left out."""
    ball_mass: float = Field(0.12, ge=0.01, le=1)
    """The ball's mass in kilograms, which is at most the base's."""
    base_mass: float = Field(0.3, ge=0.1, le=2)
    """The base's mass in kilograms."""

    @property
    def set_size(self) -> int:
        return sum(piece.count for piece in self.blocks)

    @property
    def pools(self) -> int:
        """How many hands of blocks there are. A team has one."""
        return 2 if self.teams else self.players

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.teams and self.players != MAX_SEATS:
            raise ValueError(f"teams are two against two, so need players=4, not {self.players}")
        if not any(card.places for card in self.deck.cards()):
            raise ValueError("the deck needs a Place card, or nobody could ever win")
        if not 1 <= self.set_size <= MAX_SET:
            raise ValueError(f"a set has 1 to {MAX_SET} blocks, not {self.set_size}")
        if 2 * self.set_size < self.pools:
            raise ValueError(f"two sets of one block are too few for {self.players} players")
        if self.ball_mass > self.base_mass:
            raise ValueError(
                f"ball_mass={self.ball_mass} is more than base_mass={self.base_mass}, "
                "and such a ball could overturn the base"
            )
        return self
