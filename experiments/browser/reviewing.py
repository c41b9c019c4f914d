"""`teeter replay --browser`: stepping through a stored game."""

from typing import Any

from teeter.envs.render import staging
from teeter.experiments.browser.board import scoreboard
from teeter.experiments.browser.server import Click, Server
from teeter.experiments.browser.stage import Stage
from teeter.experiments.recording.replays import Replay


class Review:
    def __init__(self, server: Server, replay: Replay) -> None:
        self._server, self._replay, self._views = server, replay, replay.views
        gui, self.stage = server.viser.gui, Stage(server.viser)
        self._board = gui.add_html("")
        self._slider: Any = gui.add_slider("Step", 0, len(replay.steps), 1, 0)
        self._playing = gui.add_checkbox("Play", False)
        following, previous = gui.add_button("Next"), gui.add_button("Previous", color="gray")
        for listen, react in (
            (
                self._slider.on_update,
                self._slid,
            ),
            (self._playing.on_update, lambda click: self._play_on()),
            (following.on_click, lambda click: self._advance()),
            (previous.on_click, lambda click: self._go_to(max(0, self.at - 1))),
        ):
            listen(server.handler(react, lasting=True))
        self._go_to(0)

    def _slid(self, click: Click) -> None:
        if click.event.client is not None:  # Setting the slider from here calls this too.
            self._go_to(click.value)

    def _advance(self) -> None:
        if self.at < len(self._replay.steps):
            step = self._replay.steps[self.at]
            self.stage.play(self._views[self.at], step.motions, step.view)
            self._go_to(self.at + 1)

    def _play_on(self) -> None:
        if self._playing.value and self.at < len(self._replay.steps):
            self._advance()
            self._server.soon(self._play_on)

    def _go_to(self, number: int) -> None:
        self.at, view, words = number, self._views[number], ""
        self._slider.value = number
        if number:
            step = self._replay.steps[number - 1]
            words = f"player_{self._views[number - 1].mover}: {step.words}"
            view = staging.as_it_ended(view, step.motions)
        self._board.content = scoreboard(view, self._replay.agents, words)
        self.stage.show(view)
