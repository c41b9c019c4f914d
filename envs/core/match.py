"""The referee. Adapters, search, training, the recorder and the page all drive a `Match`."""

import operator
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Pixels, Vector
from teeter.envs.core import materials
from teeter.envs.core.copying import copied
from teeter.envs.core.game import Game
from teeter.envs.core.options import GameOptions
from teeter.envs.core.progress import FORFEIT, TRUNCATED, Progress, Result
from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Adjust
from teeter.envs.physics.table import Table
from teeter.envs.render.views import Motion
from teeter.envs.spaces.actions import GIVE_UP, parts
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import BOUND, IDLE, Move, Observation
from teeter.envs.spaces.levels import FEATURES, ObservationType

# An imagined game has the first of this many draws of the materials that fits what players felt.
MATERIAL_DRAWS = 200


class Match:
    """One game from its deal to its end. Seats count from 0.

    It plays the moves that are not worth asking for, truncates, and pays the rewards.
    """

    def __init__(self, game: Game, seed: int, dealt: GameOptions | None = None) -> None:
        """The seed draws the friction and the density, unless options with them are `dealt`."""
        self.game, self.seed = game, checked_seed(seed)
        self.rng = rng = np.random.default_rng(self.seed)
        self.options = dealt or materials.dealt(game.options, self.seed)
        self.table: Table = game.spec.fresh_table(self.options, rng)
        self.state = game.spec.rules.new_game(self.options, self.table, rng)
        # For each seat: what the last action paid it, and all that it was paid since it last acted.
        self.rewards = self.rewards_since_acting = (0.0,) * game.players
        self.paid_scores = self.rewards
        self.turn_last_asked: int | None = None
        self._overtime = 0
        self.table.fallen = frozenset()
        self.resume()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Match":
        if id(self.table) not in memo:
            copied(self.table, memo)
        return copied(self, memo)

    def resume(self) -> None:
        """Take up the state as it is now, which a position may have replaced."""
        self.progress: Progress = self.state.progress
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

    @property
    def is_terminated(self) -> bool:
        return self.progress.is_decided

    @property
    def fallen(self) -> int:
        """How many blocks the last action brought down."""
        return len(self.table.fallen)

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
        return self._is_open(self._parts(action)[0])

    def move_of(self, action: object) -> Move | None:
        """The verb and row of an action, legal or not. None if there is no such action."""
        index, moves = self._parts(action)[0], self.game.layout.moves
        return moves[index] if index is not None and 0 <= index < len(moves) else None

    def check_action(self, action: object, may_forfeit: bool = True) -> None:
        """Raise `InputError` unless the action is legal, or is an integer that may forfeit."""
        choice = self._parts(action)[0]
        whole, action = (
            choice is not None,
            action["choice"] if isinstance(action, Mapping) else action,
        )
        forfeits = whole and (self.game.options.illegal == "forfeit" or choice == GIVE_UP)
        if not (self._is_open(choice) or (may_forfeit and forfeits)):
            raise InputError(
                f"illegal action {action!r:.40}{'' if whole else ', which is not an integer,'} for "
                f'player_{self.mover} at the decision "{self.progress.decision}"; '
                f"the legal actions are {self.legal_actions()}"
            )

    def apply_action(self, action: Any, motions: list[Motion] | None = None) -> None:
        """Make the mover's choice. What happens on the table is added to `motions`, if given."""
        if self.is_over:
            raise RuntimeError("the game is over")
        choice, adjust = self._parts(action)
        if not (is_legal := self._is_open(choice)):
            self.check_action(action)
        seat, self.table.motions, self.table.fallen = self.mover, motions, frozenset()
        if is_legal and choice is not None:
            self.turn_last_asked = self.progress.turn
            self._play(self.game.layout.moves[choice], adjust)
        else:
            side = self.side(seat)
            self.progress.end(FORFEIT, set(range(self.game.players)).difference(side), side)
        self._play_forced_moves()
        self.table.motions = None
        self._pay(seat)

    def prolong(self, turns: int) -> None:
        """Let a truncated game go on for this many turns. Its forced moves may pay rewards."""
        self._overtime, self.progress.ending = self._overtime + turns, None
        self._play_forced_moves()
        self._pay(self.mover)

    def offer_only(self, actions: list[int]) -> None:
        """Close every other action, for this one decision."""
        layout = self.game.layout
        self._mask = layout.mask(
            [layout.moves[action] for action in actions if self.is_legal(action)]
        )

    def action_mask(self, seat: int) -> NDArray[np.int8]:
        return self._mask.copy() if seat == self.mover else self.game.layout.mask([IDLE])

    def observe(self, seat: int, obs_type: ObservationType | None = None) -> Observation:
        """What a seat sees, at the game's own level of observation unless another is given."""
        obs_type = obs_type or self.game.obs_type
        seen: Observation = {
            "observation": self.vector(seat, obs_type),
            "action_mask": self.action_mask(seat),
        }
        size = obs_type.picture_size
        return seen | {"pixels": self.pixels(size)} if size else seen

    def pixels(self, size: tuple[int, int]) -> Pixels:
        """What every player's camera sees, as (height, width, 3). `size` is width and height."""
        from teeter.envs.render.pixels import draw  # Numba loads only once a game is played.

        spec, state = self.game.spec, self.state
        looks = spec.presenter.colours(state), spec.presenter.scenery(state)
        return spec.as_seen(state).derived(draw, *looks, spec.room(self.options), size).copy()

    def vector(self, seat: int, obs_type: ObservationType) -> Vector:
        progress, layout, players = self.progress, self.game.all_features, self.game.players
        features = layout.blank()
        header = features.header
        header["decision"].flat[layout.decisions.index(progress.decision)] = 1
        header["turn"] = progress.turn
        header["seated"][:players] = 1
        header["mover"][(progress.mover - seat) % players] = 1
        header["scores"][:players] = progress.scores[seat:] + progress.scores[:seat]
        self.game.spec.observer.write(features, self.state, seat)
        vector = layout.encode(features)
        return vector if obs_type == FEATURES else vector.take(layout.unhinted)

    def global_state(self) -> Vector:
        """What the first seat sees, and then what nobody does."""
        hidden = np.clip(self.game.spec.observer.hidden(self.state), -BOUND, BOUND)
        drawn = [getattr(self.options, f.name) / f.scale for f in materials.given(self.options)]
        return np.concatenate([self.vector(0, self.game.obs_type), hidden, drawn], dtype=np.float32)

    def clone(self) -> "Match":
        """An exact copy: the same actions give the same bits."""
        return self.__deepcopy__({})

    def imagine(self, seed: int, observer: int | None = None) -> "Match":
        """A copy whose future chance is drawn anew, and all that is hidden from an observer."""
        twin = self.clone()
        twin.redraw(seed, observer)
        return twin

    def redraw(self, seed: int, observer: int | None = None) -> None:
        """Draw all future chance anew. What is true of the blocks stays, unless a seat is given."""
        seat = None if observer is None else self._checked_seat(observer)
        self.rng.bit_generator.state = np.random.PCG64([checked_seed(seed), 2]).state
        self.game.spec.rules.redraw(self.state)
        if seat is not None:
            unseen = np.random.default_rng([seed, 5])
            self.seed = int(unseen.integers(2**53))  # The real one would deal the real game again.
            if materials.is_drawn(self.game.options):
                self._redraw_materials(seat, unseen)
            self.game.spec.redraw_unseen(self.state, seat)

    def _redraw_materials(self, seat: int, rng: np.random.Generator) -> None:
        """A density stays if the seat's observation shows it, in a mass or a load."""
        for seed in rng.integers(2**53, size=MATERIAL_DRAWS).tolist():
            drawn = materials.dealt(self.game.options, seed)
            if self.game.spec.fits_materials(self.state, drawn):
                break
        seen, real = self.vector(seat, self.game.obs_type), self.options
        self._use_materials(drawn)
        if not np.array_equal(self.vector(seat, self.game.obs_type), seen):
            self._use_materials(drawn.model_copy(update={"density": real.density}))

    def _use_materials(self, dealt: GameOptions) -> None:
        was, now = self.options.density, dealt.density
        if isinstance(was, float) and isinstance(now, float):
            for holder in (self.state, self.table):
                materials.reweigh(holder, was, now)
        self.table.change_friction(materials.friction(dealt))
        self.options = dealt
        if hasattr(self.state, "options"):
            self.state.options = dealt

    def _checked_seat(self, seat: object) -> int:
        last = self.game.players - 1
        if (
            isinstance(seat, bool)
            or not isinstance(seat, int | np.integer)
            or not 0 <= seat <= last
        ):
            raise InputError(f"an observer is a seat from 0 to {last}, not {seat!r:.60}")
        return int(seat)

    def _parts(self, action: object) -> tuple[int | None, Adjust | None]:
        return parts(action, self.game.is_continuous)

    def _is_open(self, choice: int | None) -> bool:
        return choice is not None and 0 <= choice < len(self._mask) and bool(self._mask[choice])

    def _play(self, move: Move, adjust: Adjust | None = None) -> None:
        spec = self.game.spec
        if move.verb == PLACE:
            spec.rules.place(self.state, spec.decoder.aim(self.state, move.row, adjust))
        else:
            spec.rules.play(self.state, move)

    def _play_forced_moves(self) -> None:
        """Play on to the next decision that is worth asking, or to the end."""
        spec, progress = self.game.spec, self.progress
        while not self.is_over and progress.turn < self.game.options.max_turns + self._overtime:
            spots = list(spec.decoder.open_spots(self.state))
            moves = list(spec.rules.legal_moves(self.state))
            turn_has_a_decision = (
                self.turn_last_asked == progress.turn or progress.decision in spec.rules.preliminary
            )
            has_a_choice = len(moves) + len(spots) > 1 or (spots and self.game.is_continuous)
            if has_a_choice or not turn_has_a_decision:
                self._mask = self.game.layout.mask(moves, PLACE, spots)
                return
            self._play(Move(PLACE, spots[0]) if spots else moves[0])
        if not self.is_over:
            progress.end(TRUNCATED)
        self._mask = self.game.layout.mask([IDLE])

    def _pay(self, actor: int) -> None:
        progress, players = self.progress, self.game.players
        if self.game.options.reward == "score" or players == 1:
            before, self.paid_scores = self.paid_scores, tuple(map(float, progress.scores))
            self.rewards = tuple(map(operator.sub, self.paid_scores, before))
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
