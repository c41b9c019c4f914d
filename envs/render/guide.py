"""What a game tells a person who plays it: its rules, what is asked, and what happened."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Move

StateT = TypeVar("StateT")

# A person is warned of a move with a greater risk than the first. Of those with less than the
# second, none is better for being safer.
RISKY, SAFE_ENOUGH = 0.01, 0.002


class Role(StrEnum):
    """What a move is to a person.

    Only an `ACT` may move or reveal anything. The others lead up to one, so the page lets a person
    change them freely, and plays them together with the act.
    """

    PIECE = "piece"  # Which block to place.
    TARGET = "target"  # Which block to build on, or to take.
    STANCE = "stance"  # How the block is held.
    STEP = "step"  # It is never shown by itself: the acts that follow it are.
    ACT = "act"


class Arrow(NamedTuple):
    start: Floats
    direction: Floats


class Outlook(NamedTuple):
    """Whether a move will hold, as far as its player can tell."""

    risk: float = 0.0  # Roughly the chance that something falls.
    words: str = ""  # Why.
    # m. What the weakest joint would have to spare. It is under these blocks, or else the piece.
    margin: float | None = None
    joint: Sequence[BlockId] = ()

    @property
    def is_risky(self) -> bool:
        return self.risk > RISKY


class Preview(NamedTuple):
    """How a person points at a move, and what they are told about it beforehand."""

    role: Role = Role.ACT
    # Its button, if it has one, and the button that confirms it. Its words do for either.
    label: str = ""
    confirm: str = ""
    # In place of the move's usual words, where those would mislead.
    words: str = ""
    # A click on any of these picks the move out.
    blocks: Sequence[BlockId] = ()
    arrow: Arrow | None = None
    piece: Block | None = None  # To be drawn on its button.
    outlook: Outlook = Outlook()
    note: str = ""  # What it commits the player to.
    is_nudge: bool = False  # Clicks mean nudges only after the person has asked for that.
    # Of the moves that are safe enough, the highest is set up. `None` waits for the person.
    rank: float | None = 0
    # Of a stance, as numbers: its `turn`, its `posture`, and the `hold`.
    traits: Mapping[str, int] = {}


class Prompt(NamedTuple):
    """A decision, as it is put to a person."""

    sentence: str
    facts: Sequence[str] = ()  # What is left: tries, taps, blocks to place.
    marks: Mapping[BlockId, str] = {}  # Blocks that the move is about, with any words for them.
    details: Sequence[str] = ()  # What else bears on the choice, in sentences.
    labels: Mapping[BlockId, str] = {}  # Written on the blocks' ends.
    loose: Collection[BlockId] = ()  # Their labels stand out.
    # The block in hand starts on the safe spot nearest to this. By default, the spots' middle.
    centre: Floats | None = None
    # Radians. The way that the spots' words call "along".
    along: float | None = None
    across: str = "across"  # What they call the way to the left of that.


class Account(NamedTuple):
    """What one action led to."""

    lines: Sequence[str] = ()  # In the past tense, with the mover as their unspoken subject.
    marks: Mapping[BlockId, str] = {}  # What went wrong with blocks.


@dataclass(frozen=True)
class Guide(Generic[StateT]):
    """A game that leaves all of this out can still be played, by its moves' words."""

    # From the state now, and the state after what the person has chosen so far.
    ask: Callable[[StateT, StateT], Prompt] = lambda now, planned: Prompt("Choose your move.")
    # For each legal move other than a placement.
    preview: Callable[[StateT, Move], Preview] = lambda state, move: Preview()
    # Why a click on a block chooses nothing, and why the block cannot be nudged.
    refusal: Callable[[StateT, BlockId], str] = lambda state, block: "It cannot be chosen now."
    nudge_refusal: Callable[[StateT, BlockId], str] = lambda state, block: "It cannot be nudged."
    # From the states before and after an action. With `None`, the log has the action's words.
    tell: Callable[[StateT, Move, StateT], Account | None] = lambda before, move, after: None
    # The rules in short paragraphs, for the game's options.
    rules: Callable[[Any], Sequence[str]] = lambda options: ()
    # Why a game ended, by outcome. "{}" is the last mover.
    endings: Mapping[str, str] = field(default_factory=dict)
    score: str = "points"  # What the score counts.
    team: Callable[[Any, int], str] = lambda options, seat: ""
    # The directions (degrees from +x) and heights (m) that the words name, to show on the table.
    compass: Mapping[str, int] = field(default_factory=dict)
    heights: Callable[[Any], Mapping[str, float]] = lambda options: {}
    # The blocks that the words call by their ids, which are then written on them.
    numbered: Callable[[BlockId], bool] = lambda block: False
    # For the spots that are on offer, by their rows. One that is left out has no risk.
    outlooks: Callable[[StateT], Mapping[int, Outlook]] = lambda state: {}
    # What has happened before the first move, such as stakes that were paid.
    opening: Callable[[Any], str] = lambda options: ""

    def rulebook(self, options: Any) -> list[str]:
        """The game's own rules, and then those that every game has."""
        return [
            *self.rules(options),
            *["An illegal move loses the game."] * (options.illegal == "forfeit"),
            *[f"The scores count {self.score}."] * (self.score != Guide.score),
            f"At the limit of {counted(options.max_turns, 'turn')}, the game stops with no winner.",
        ]


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:g} {noun if number == 1 else plural or noun + 's'}"


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def player(seat: int) -> str:
    return f"Player {seat}"


def arrow_from(structure: Structure, block: BlockId, direction: Floats) -> Arrow:
    """An arrow that starts where it leaves a block."""
    row = structure.row(block)
    slopes = np.abs(direction @ structure.rotation[row]).clip(1e-9)
    reach = (structure.size[row] / 2 / slopes).min()
    return Arrow(structure.position[row] + reach * direction, direction)


def nudge_preview(
    structure: Structure, block: BlockId, verb: str, noun: str, outlook: Outlook
) -> Preview:
    from teeter.envs.geometry.nudging import nudge_direction  # Numba loads only with a game.

    way = verb.removeprefix("nudge_")
    return Preview(
        label=way.capitalize(),
        confirm="Nudge it",
        words=f"nudge {noun} {block} {way}",
        blocks=[block],
        arrow=arrow_from(structure, block, nudge_direction(structure, block, verb)),
        outlook=outlook,
        is_nudge=True,
        rank=None,
    )
