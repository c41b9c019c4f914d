"""The referee. Adapters, search, training, the recorder and the page all drive a `Match`."""

import copy
import operator
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Vector
from teeter.envs.core.game import Game
from teeter.envs.core.progress import Progress, Result
from teeter.envs.errors import InputError
from teeter.envs.physics.table import Table
from teeter.envs.render.views import Motion
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import BOUND, IDLE, Move, Observation, moves_on

# The outcomes that every game has.
TRUNCATED, FORFEIT = "max_turns", "forfeit"


class Match:
    """One game from its deal to its end. Seats count from 0.

    It plays the moves that are not worth asking for, truncates, and pays the rewards.
    """

    def __init__(self, game: Game, seed: int) -> None:
        self.game, self.seed = game, checked_seed(seed)
        self._rng = rng = np.random.default_rng(self.seed)
        self.table: Table = game.spec.fresh_table(game.options, rng)
        self.state = game.spec.rules.new_game(game.options, self.table, rng)
        self.progress: Progress = self.state.progress
        # For each seat: what the last action paid it, and all that it was paid since it last acted.
        self.rewards = self.rewards_since_acting = (0.0,) * game.players
        self._paid_scores = self.rewards
        self._turn_last_asked: int | None = None
        self._play_forced_moves()

    @property
    def mover(self) -> int:
        """The seat that is to move, or was at the end."""
        return self.progress.mover

    @property
    def is_over(self) -> bool:
        return self.progress.ending is not None

    @property
    def is_truncated(self) -> bool:
        return self.progress.ending is not None and self.progress.ending.outcome == TRUNCATED

    def result(self) -> Result:
        progress, ending = self.progress, self.progress.ending
        assert ending is not None
        scores = tuple(progress.scores)
        return Result(ending.outcome, ending.winners, ending.losers, scores, progress.turn)

    def side(self, seat: int) -> Collection[int]:
        """The seats that win or lose together with this one."""
        return self.game.spec.rules.side(self.state, seat)

    def lead(self, seat: int) -> float:
        return self.progress.lead(seat, self.side(seat))

    def legal_actions(self) -> list[int]:
        return self._mask.nonzero()[0].tolist()

    def is_legal(self, action: object) -> bool:
        return self.move_of(action) is not None and bool(self._mask[_index(action)])

    def move_of(self, action: object) -> Move | None:
        """The verb and row of an action, legal or not. None if there is no such action."""
        index, moves = _index(action), self.game.layout.moves
        return moves[index] if index is not None and 0 <= index < len(moves) else None

    def check_action(self, action: object) -> None:
        """Raise `InputError` unless the action is legal, or is an integer that may forfeit."""
        whole = _index(action) is not None
        if not (self.is_legal(action) or (whole and self.game.options.illegal == "forfeit")):
            raise InputError(
                f"illegal action {action!r:.40}{'' if whole else ', which is not an integer,'} for "
                f'player_{self.mover} at the decision "{self.progress.decision}"; '
                f"the legal actions are {self.legal_actions()}"
            )

    def apply_action(self, action: Any, motions: list[Motion] | None = None) -> None:
        """Make the mover's choice. What happens on the table is added to `motions`, if given."""
        if self.is_over:
            raise RuntimeError("the game is over")
        if not (is_legal := self.is_legal(action)):
            self.check_action(action)
        seat, self.table.motions = self.mover, motions
        if is_legal:
            self._turn_last_asked = self.progress.turn
            self._play(self.game.layout.moves[action])
        else:
            side = self.side(seat)
            self.progress.end(FORFEIT, set(range(self.game.players)).difference(side), side)
        self._play_forced_moves()
        self.table.motions = None
        self._pay(seat)

    def action_mask(self, seat: int) -> NDArray[np.int8]:
        return self._mask.copy() if seat == self.mover else self.game.layout.mask([IDLE])

    def observe(self, seat: int) -> Observation:
        progress, layout, players = self.progress, self.game.layout, self.game.players
        features = layout.blank()
        header = features.header
        header["decision"].flat[layout.decisions.index(progress.decision)] = 1
        header["turn"] = progress.turn
        header["seated"][:players] = 1
        header["mover"][(progress.mover - seat) % players] = 1
        header["scores"][:players] = progress.scores[seat:] + progress.scores[:seat]
        self.game.spec.observer.write(features, self.state, seat)
        return {"observation": layout.encode(features), "action_mask": self.action_mask(seat)}

    def global_state(self) -> Vector:
        """What the first seat sees, and then what nobody does."""
        hidden = np.clip(self.game.spec.observer.hidden(self.state), -BOUND, BOUND)
        return np.concatenate([self.observe(0)["observation"], hidden], dtype=np.float32)

    def clone(self) -> "Match":
        """An exact copy: the same actions give the same bits."""
        return copy.deepcopy(self)

    def imagine(self, seed: int) -> "Match":
        """A copy whose future chance is drawn anew."""
        twin = self.clone()
        twin.redraw(seed)
        return twin

    def redraw(self, seed: int) -> None:
        """Draw all future chance anew. What is true of the blocks stays."""
        fresh = np.random.default_rng([checked_seed(seed), 2])
        self._rng.bit_generator.state = fresh.bit_generator.state
        self.game.spec.rules.redraw(self.state)

    def _play(self, move: Move) -> None:
        spec = self.game.spec
        if move.verb == PLACE:
            spec.rules.place(self.state, spec.decoder.placement(self.state, move.row))
        else:
            spec.rules.play(self.state, move)

    def _play_forced_moves(self) -> None:
        """Play on to the next decision that is worth asking, or to the end."""
        spec, progress = self.game.spec, self.progress
        while not self.is_over and progress.turn < self.game.options.max_turns:
            spots = moves_on(PLACE, spec.decoder.open_spots(self.state))
            moves = [*spec.rules.legal_moves(self.state), *spots]
            turn_has_a_decision = (
                self._turn_last_asked == progress.turn
                or progress.decision in spec.rules.preliminary
            )
            if len(moves) > 1 or not turn_has_a_decision:
                self._mask = self.game.layout.mask(moves)
                return
            self._play(moves[0])
        if not self.is_over:
            progress.end(TRUNCATED)
        self._mask = self.game.layout.mask([IDLE])

    def _pay(self, actor: int) -> None:
        progress, players = self.progress, self.game.players
        if self.game.options.reward == "score" or players == 1:
            before, self._paid_scores = self._paid_scores, tuple(map(float, progress.scores))
            self.rewards = tuple(map(operator.sub, self._paid_scores, before))
        elif progress.ending:
            self.rewards = tuple(progress.ending.payoffs(players))
        self.rewards_since_acting = tuple(
            reward + (0.0 if seat == actor else self.rewards_since_acting[seat])
            for seat, reward in enumerate(self.rewards)
        )


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed is a whole number from 0 up, not {seed!r}")
    return int(seed)


def _index(action: Any) -> int | None:
    try:
        return operator.index(action)
    except TypeError:
        return None
