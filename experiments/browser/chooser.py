"""How a person picks one of the legal actions: by its block, its ghost, a button or a list."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core import presenting
from teeter.envs.core.match import Match
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.structure import Structure
from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.preview import Preview
from teeter.envs.render.views import Colour
from teeter.experiments.browser.board import paragraph
from teeter.experiments.browser.server import Click, Server
from teeter.experiments.browser.stage import SCALE, Stage, add_shape, rgb

MOST_BUTTONS = 9
# m. The size of the dot on top of each ghost.
_DOT = 0.0015
_PLAIN, _LIKED = np.array([0.62, 0.66, 0.72]), np.array([0.1, 0.85, 0.25])
# Advice with less probability than this is not shown.
_NOTABLE = 0.005
_NOTHING = "(choose)"


def _dot(ghost: Block) -> Floats:
    top = Structure.of({0: ghost}).top[0]
    dot: Floats = SCALE * np.array([*ghost.position[:2], top])
    return dot


class Chooser:
    """It shows one decision at a time, and knows the rules only through the match."""

    def __init__(self, server: Server, stage: Stage, confirm: Callable[[int], None]) -> None:
        self._server, self._stage, self._confirm = server, stage, confirm
        self._gui = server.viser.gui
        self._folder = self._gui.add_folder(None)
        self._widgets: list[Any] = []
        self._ghosts: dict[tuple[int, int], list[Any]] = {}
        self._previews: dict[int, Preview] = {}
        self.chosen: int | None = None
        self.offering = False
        stage.on_click = lambda block: server.handler(lambda click: self._click(block))

    @property
    def _block(self) -> int | None:
        return None if self.chosen is None else self._previews[self.chosen].block

    def offer(self, match: Match, advice: Mapping[int, float]) -> None:
        """Show the mover's choices. `advice` is how likely an agent would be to make each."""
        self.withdraw()
        legal = match.legal_actions()
        self._match, self._view, self._advice = match, presenting.view(match), advice
        self._previews = {action: presenting.preview(match, action) for action in legal}
        self._words = {action: presenting.describe(match, action) for action in legal}
        self._choose(legal[0] if len(legal) == 1 else None)
        self.offering = True

    def withdraw(self) -> None:
        self.offering = False
        self._previews, self.chosen = {}, None
        self._draw_ghosts([])
        self._clear_widgets()

    def _click(self, block: int) -> None:
        own = [action for action, preview in self._previews.items() if preview.block == block]
        if own:
            self._choose(max(own, key=lambda action: self._advice.get(action, 0)))

    def _click_ghost(self, click: Click) -> None:
        """Ghosts overlap, so a click means the one whose dot it passes nearest."""

        def miss(key: tuple[int, int]) -> float:
            arm = _dot(self._previews[key[0]].ghosts[key[1]]) - click.event.ray_origin
            return float(np.linalg.norm(np.cross(arm, click.event.ray_direction)))

        if self._ghosts:
            self._choose(min(self._ghosts, key=miss)[0])

    def _choose(self, action: int | None) -> None:
        if action is not None and action not in self._previews:
            return
        self.chosen = action
        in_view = [a for a, preview in self._previews.items() if preview.block == self._block]
        self._stage.show(self._view, self._tints())
        with self._server.viser.atomic():
            self._draw_ghosts(in_view)
        self._draw_widgets(in_view)

    def _tints(self) -> dict[int, Colour]:
        liking: dict[int, float] = {}
        for action, preview in self._previews.items():
            if preview.block is not None and self._advice.get(action, 0) >= _NOTABLE:
                liking[preview.block] = liking.get(preview.block, 0) + self._advice[action]
        tints = {block: self._colour(share, liking.values()) for block, share in liking.items()}
        return tints if self._block is None else tints | {self._block: PLAYERS[self._view.mover]}

    def _look(self, action: int) -> Colour:
        if action == self.chosen:
            return PLAYERS[self._view.mover]
        return self._colour(self._advice.get(action, 0), self._advice.values())

    @staticmethod
    def _colour(share: float, shares: Iterable[float]) -> Colour:
        """Grey for what the agent would never do, and green for its favourite."""
        red, green, blue = _PLAIN + (_LIKED - _PLAIN) * (share / max([*shares, 1e-9])) ** 0.5
        return red, green, blue

    def _draw_ghosts(self, actions: list[int]) -> None:
        scene = self._server.viser.scene
        wanted = {(a, n): g for a in actions for n, g in enumerate(self._previews[a].ghosts)}
        for key in self._ghosts.keys() - wanted.keys():
            for node in self._ghosts.pop(key):
                node.remove()
        # However many there are, together they let the table show through.
        faint = min(0.3, 0.9 / max(1, len(wanted)))
        for key, ghost in wanted.items():
            if key not in self._ghosts:
                pose = {"position": SCALE * np.array(ghost.position), "wxyz": ghost.quaternion}
                body = add_shape(scene, f"/ghost {key}", ghost.shape, ghost.size, **pose)
                dot = add_shape(scene, f"/dot {key}", "box", [_DOT] * 3, position=_dot(ghost))
                body.on_click(self._server.handler(self._click_ghost))
                self._ghosts[key] = [body, dot]
            body, dot = self._ghosts[key]
            body.color = dot.color = rgb(self._look(key[0]))
            body.opacity = None if key[0] == self.chosen else faint

    def _draw_widgets(self, in_view: list[int]) -> None:
        gui, handler = self._gui, self._server.handler
        labels = {self._label(action): action for action in self._previews}
        chosen = self.chosen
        with self._server.viser.atomic(), self._folder:
            self._clear_widgets()
            confirm = gui.add_button("Confirm", disabled=chosen is None)
            confirm.on_click(handler(lambda click: self._confirmed()))
            menu = gui.add_dropdown(
                "Move",
                [_NOTHING, *labels],
                initial_value=_NOTHING if chosen is None else self._label(chosen),
            )
            menu.on_update(handler(lambda click: self._choose(labels.get(click.value))))
            self._widgets = [confirm, menu, gui.add_html(paragraph(self._prompt(in_view)))]
            for action in self._with_buttons(in_view):
                dimmed = np.array(self._look(action)) * (1 if action == chosen else 0.55)
                button = gui.add_button(self._label(action), color=rgb(dimmed))
                button.on_click(
                    handler(partial(lambda action, click: self._choose(action), action))
                )
                self._widgets.append(button)

    def _with_buttons(self, in_view: list[int]) -> list[int]:
        """All that are in view if they are few, or else those of a rare kind, such as a vote."""
        verbs = [self._match.game.layout.moves[action].verb for action in in_view]
        few = len(in_view) <= MOST_BUTTONS
        return [a for a, verb in zip(in_view, verbs, strict=True) if few or verbs.count(verb) <= 2]

    def _confirmed(self) -> None:
        if self.chosen is not None:
            self._confirm(self.chosen)

    def _label(self, action: int) -> str:
        """Its words, made unique by its number where another action has the same."""
        words, share = self._words[action], self._advice.get(action, 0)
        number = f" (action {action})" * (list(self._words.values()).count(words) > 1)
        return f"{words}{number}" + f" [{share:.0%}]" * (share >= _NOTABLE)

    def _prompt(self, in_view: list[int]) -> str:
        if self.chosen is not None:
            reading = presenting.labels(self._match).get(-1 if self._block is None else self._block)
            return f"Confirm to {self._words[self.chosen]}." + f" It reads {reading}." * bool(
                reading
            )
        ways = {
            "a block": any(preview.block is not None for preview in self._previews.values()),
            "a ghost": bool(self._ghosts),
            "a button": bool(self._with_buttons(in_view)),
        }
        clicks = " or ".join(way for way, is_open in ways.items() if is_open)
        return f"Click {clicks}, or choose from the list." if clicks else "Choose from the list."

    def _clear_widgets(self) -> None:
        for widget in self._widgets:
            widget.remove()
        self._widgets = []
