"""The PettingZoo adapter, for every game."""

import copy
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from teeter.envs.core.arrays import Vector
from teeter.envs.core.block import Block
from teeter.envs.core.errors import InputError
from teeter.envs.core.game import Game
from teeter.envs.core.layout import BOUND, IDLE, Move
from teeter.envs.core.picture import Motion, View, actors
from teeter.envs.registry import game_class, game_id, game_name
from teeter.envs.view.display import RENDER_FPS, RENDER_MODES, Display

Observation = dict[str, Any]

TRUNCATED = "max_turns"
FORFEIT = "forfeit"


class TeeterEnv(AECEnv):  # type: ignore[misc]
    """A game as an `AECEnv`. Make one with `teeter.make`."""

    def __init__(self, game: str, render_mode: str | None = None, **options: object) -> None:
        super().__init__()
        self.name = game_name(game)
        self._class = game_class(self.name)
        self.options = self._class.Options.parse(options, self.name)
        self.layout = self._class.layout(self.options)
        self._display = Display(render_mode)
        self.render_mode = self._display.mode
        self.metadata: dict[str, Any] = {
            "name": game_id(self.name),
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(self.options.players)]
        self.observation_spaces = {p: self._observation_space() for p in self.possible_agents}
        self.action_spaces = {
            player: spaces.Discrete(len(self.layout.moves)) for player in self.possible_agents
        }
        self.state_space = _box(self.layout.size + self.layout.secrets)
        # The seed of the game in progress, whether it was given or drawn.
        self.game_seed = 0
        # While set, `motions` holds what happened on the table in the last step.
        self.filming = False
        self.motions: list[Motion] = []
        self._seeds = np.random.default_rng()
        self._game: Game[Any] | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    @property
    def game(self) -> Game[Any]:
        if self._game is None:
            raise RuntimeError("no game is in progress: call reset() first")
        return self._game

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """Start a game. With no seed, the next is drawn from the last one that was given."""
        if fixed := sorted(type(self.options).model_fields.keys() & (options or {})):
            raise InputError(
                f'the option "{fixed[0]}" is given to make, and reset cannot change it'
            )
        if seed is None:
            self.game_seed = int(self._seeds.integers(2**53))
        else:
            self.game_seed = checked_seed(seed)
            self._seeds = np.random.default_rng([self.game_seed, 1])
        self._chance = np.random.default_rng(self.game_seed)
        self._game = self._class(self.options, self._chance)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._paid = [0.0] * len(self.agents)
        self._skip_agent_selection = None
        self._last_asked: int | None = None
        self._last_move = ""
        self.motions = []
        self._go_on()
        self._display.update(self.view, self.motions, self._last_move)

    def step(self, action: int | None) -> None:
        game = self.game
        if not self.agents:
            raise RuntimeError("the game is over: call reset()")
        if game.progress.ending is not None:
            self._was_dead_step(action)
            return
        player, seat = self.agent_selection, game.progress.mover
        move = self._legal_move(action)
        self.motions = []
        game.table.motions = self.motions if self.filming or self._display.animated else None
        if move is None:
            side = game.side(seat)
            game.progress.end(FORFEIT, set(range(self.options.players)).difference(side), side)
        else:
            self._last_asked = game.progress.turn
            if self.render_mode:
                self._last_move = f"{player}: {game.describe(move)}"
            game.play(move)
        self._go_on()
        game.table.motions = None
        self._cumulative_rewards[player] = 0.0
        self.rewards = dict(zip(self.agents, self._earnings(), strict=True))
        self._accumulate_rewards()
        self._display.update(self.view, self.motions, self._last_move)

    def observe(self, agent: str) -> Observation:
        seat = self.possible_agents.index(agent)
        return {"observation": self._encode(seat), "action_mask": self.action_mask(agent)}

    def action_mask(self, agent: str) -> NDArray[np.int8]:
        to_move = agent == self.possible_agents[self.game.progress.mover]
        return self.layout.mask(self._moves if to_move else [IDLE])

    def is_legal(self, action: object) -> bool:
        return self._move(action) in self._moves

    def last(self, observe: bool = True) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        _ = self.game
        return super().last(observe)  # type: ignore[no-any-return]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        _ = self.game
        return super().agent_iter(max_iter)

    def state(self) -> Vector:
        """What `player_0` sees, and then what nobody does."""
        secrets = np.clip(self.game.secrets(), -BOUND, BOUND)
        return np.concatenate([self._encode(0), secrets], dtype=np.float32)

    def describe(self, action: int) -> str:
        """The action in words."""
        move = self._move(action)
        if move is None:
            raise InputError(f"there is no action {action!r}: see the action space")
        return "wait for the others" if move == IDLE else self.game.describe(move)

    def blocks(self) -> list[Block]:
        """The true blocks that are on the table now."""
        structure = self.game.table.structure
        return [structure.block(block) for block in structure.ids.tolist()]

    def imagine(self, seed: int) -> "TeeterEnv":
        """A copy whose future chance is drawn anew. It keeps what is true of the blocks."""
        _ = self.game
        twin = copy.deepcopy(self)
        twin._display, twin.render_mode, twin.filming = Display(None), None, False
        fresh = np.random.default_rng([checked_seed(seed), 2])
        twin._chance.bit_generator.state = fresh.bit_generator.state
        twin.game.redraw()
        return twin

    def view(self) -> View:
        game, progress = self.game, self.game.progress
        return View(
            actors=actors(game.table.structure),
            scenery=game.scenery(),
            colours=game.colours(),
            mover=progress.mover,
            turn=progress.turn,
            scores=progress.scores,
            caption=game.caption(),
            diagram=game.diagram(),
            result=self._result(),
        )

    def render(self) -> Any:
        return self._display.render(self.view(), self._last_move)

    def close(self) -> None:
        self._display.close()

    def _go_on(self) -> None:
        """Play on to the next decision that is worth asking, or to the end."""
        game, progress = self.game, self.game.progress
        while True:
            if progress.ending is None and progress.turn >= self.options.max_turns:
                progress.end(TRUNCATED)
            self._moves = [IDLE] if progress.ending else list(game.moves())
            needless = self._last_asked == progress.turn or progress.decision in game.PRELIMINARY
            if progress.ending or len(self._moves) > 1 or not needless:
                break
            game.play(self._moves[0])
        truncated = progress.ending is not None and progress.ending.outcome == TRUNCATED
        self.agent_selection = self.possible_agents[progress.mover]
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.terminations = dict.fromkeys(self.agents, bool(progress.ending) and not truncated)
        self.infos = {player: self._info() for player in self.agents}

    def _move(self, action: Any) -> Move | None:
        try:
            index = operator.index(action)
        except TypeError:
            return None
        return self.layout.moves[index] if 0 <= index < len(self.layout.moves) else None

    def _legal_move(self, action: object) -> Move | None:
        """The move, or None if it forfeits the game. What is no integer is a bug, not a forfeit."""
        if self.is_legal(action):
            return self._move(action)
        whole = isinstance(action, int | np.integer) or self._move(action) is not None
        if whole and self.options.illegal == "forfeit":
            return None
        legal = np.flatnonzero(self.layout.mask(self._moves)).tolist()
        raise InputError(
            f"illegal action {action!r:.40}{'' if whole else ', which is not an integer,'} for "
            f'{self.agent_selection} at the decision "{self.game.progress.decision}"; '
            f"the legal actions are {legal}"
        )

    def _earnings(self) -> list[float]:
        progress = self.game.progress
        if self.options.reward == "score" or progress.players == 1:
            before, self._paid = self._paid, list(progress.scores)
            return [float(now - paid) for now, paid in zip(self._paid, before, strict=True)]
        ending = progress.ending
        return ending.payoffs(progress.players) if ending else [0.0] * progress.players

    def _info(self) -> dict[str, Any]:
        progress, players = self.game.progress, self.possible_agents
        info: dict[str, Any] = {
            "turn": progress.turn,
            "decision": str(progress.decision),
            "scores": dict(zip(players, progress.scores, strict=True)),
        }
        if ending := progress.ending:
            info["outcome"] = ending.outcome
            info["winners"] = [players[seat] for seat in ending.winners]
            info["losers"] = [players[seat] for seat in ending.losers]
        return info

    def _result(self) -> str:
        info = self._info()
        if "outcome" not in info:
            return ""
        winners = ", ".join(info["winners"]) or "nobody"
        return f"{info['outcome'].replace('_', ' ')}: won by {winners}"

    def _encode(self, seat: int) -> Vector:
        progress, sheet = self.game.progress, self.layout.blank()
        header, players = sheet.header, progress.players
        header["decision"].flat[self.layout.decisions.index(progress.decision)] = 1
        header["turn"] = progress.turn
        header["seated"][:players] = 1
        header["mover"][(progress.mover - seat) % players] = 1
        header["scores"][:players] = progress.scores[seat:] + progress.scores[:seat]
        self.game.write(sheet, seat)
        return self.layout.encode(sheet)

    def _observation_space(self) -> spaces.Dict:
        mask = spaces.Box(0, 1, (len(self.layout.moves),), np.int8)
        return spaces.Dict({"observation": _box(self.layout.size), "action_mask": mask})


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed is a whole number from 0 up, not {seed!r}")
    return int(seed)


def _box(size: int) -> spaces.Box:
    return spaces.Box(-BOUND, BOUND, (size,), np.float32)
