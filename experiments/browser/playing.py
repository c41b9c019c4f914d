"""`teeter play`: people and agents at one match."""

import time
from collections.abc import Collection

import numpy as np

from teeter.agents.entrants import Entrant
from teeter.agents.protocol import Stochastic
from teeter.envs.core import presenting
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.render.staging import as_it_ended
from teeter.experiments.browser.board import paragraph, scoreboard
from teeter.experiments.browser.chooser import Chooser
from teeter.experiments.browser.server import Click, Server
from teeter.experiments.browser.stage import Stage
from teeter.experiments.evaluation.playing import Players
from teeter.experiments.recording.replays import Recorder, as_json

PERSON = "human"
_NEW, _SURE = "New game", "Give this game up?"
# s. Clicks this soon after Confirm or Back are the second half of a double click.
_DOUBLE_CLICK = 0.4


class PlayPage:
    """Games one after another. `people` are seats, and the agent has the others, and advises."""

    def __init__(
        self,
        server: Server,
        game: Game,
        agent: Entrant,
        people: Collection[int],
        seed: int | None,
    ) -> None:
        self._server, self._game, self._agent, self._people = server, game, agent, people
        self._seeds = np.random.default_rng(None if seed is None else [seed, 1])
        self._names = [PERSON if s in people else agent.name for s in range(game.players)]
        gui, handler = server.viser.gui, server.handler
        self.stage = Stage(server.viser)
        self._board = gui.add_html("")
        self._advising = gui.add_checkbox(
            "Agent's advice", False, hint="Green is what it would play"
        )
        self._advising.on_update(handler(lambda click: self._ask(), lasting=True))
        self._labelling = gui.add_checkbox("Tap readings, N", True, visible=False)
        self._labelling.on_update(handler(lambda click: self._ask(), lasting=True))
        self.chooser = Chooser(server, self.stage, self._confirm)
        gui.add_divider()
        self._back = gui.add_button("Back", color="gray", hint="Undo a choice that moved nothing")
        self._back.on_click(handler(lambda click: self._undo()))
        self._save = gui.add_button("Save replay", color="gray")
        self._save.on_click(handler(self._download, lasting=True))
        self._new = gui.add_button(_NEW, color="gray")
        self._new.on_click(handler(lambda click: self._start_over(), lasting=True))
        gui.add_html(paragraph("Drag to turn the table, and scroll to zoom."))
        self._deal(seed)

    @property
    def match(self) -> Match:
        return self.recorder.match

    def _start_over(self) -> None:
        """A game in progress is only given up at the second asking."""
        if self._new.label == _NEW and self.recorder.steps and not self.match.is_over:
            self._new.label = _SURE
        else:
            self._deal(None)

    def _deal(self, seed: int | None) -> None:
        match = Match(self._game, int(self._seeds.integers(2**53)) if seed is None else seed)
        self.recorder = Recorder(match, self._names)
        self._earlier: list[Match] = []
        self._take_seats()

    def _take_seats(self) -> None:
        others = (seat for seat in range(self._game.players) if seat not in self._people)
        self._players = Players(self.match, dict.fromkeys(others, self._agent))
        self._last_move = ""
        self._go_on()

    def _go_on(self) -> None:
        """Show the position. An agent's move is queued, so that clicks can come between."""
        self._server.move_on()
        view, self._new.label = presenting.view(self.match), _NEW
        self._board.content = scoreboard(view, self._names, self._last_move)
        self._back.disabled, self._save.disabled = not self._earlier, not self.recorder.steps
        self.chooser.withdraw()
        steps = self.recorder.steps
        self.stage.show(as_it_ended(view, steps[-1].motions if steps else []))
        if view.mover in self._people:
            self._ask()
        elif not view.result:
            self._server.soon(self._let_agent_move)

    def _ask(self) -> None:
        match = self.match
        if not match.is_over and match.mover in self._people:
            labels = presenting.labels(match)
            self._labelling.visible = bool(labels)
            self.stage.label(presenting.view(match), labels if self._labelling.value else {})
            self.chooser.offer(match, self._advice() if self._advising.value else {})

    def _advice(self) -> dict[int, float]:
        match = self.match
        adviser = Players(match, {match.mover: self._agent}).agents[match.mover]
        observation = match.observe(match.mover)
        if isinstance(adviser, Stochastic):
            return adviser.probabilities(observation)
        return {int(adviser.act(observation)): 1.0}

    def _confirm(self, action: int) -> None:
        earlier, started = self.match.clone(), time.monotonic()
        self.chooser.withdraw()
        self._step(action)
        step = self.recorder.steps[-1]
        unchanged = not step.motions and step.view == presenting.view(earlier)
        self._earlier = [*self._earlier, earlier] if unchanged else []
        time.sleep(max(0, started + _DOUBLE_CLICK - time.monotonic()))
        self._go_on()

    def _let_agent_move(self) -> None:
        if not self.match.is_over and self.match.mover not in self._people:
            self._step(self._players.choose())
            self._go_on()

    def _step(self, action: int) -> None:
        before = presenting.view(self.match)
        step = self.recorder.step(action)
        self._last_move = f"player_{before.mover}: {step.words}"
        self._board.content = scoreboard(before, self._names, self._last_move)
        self.stage.play(before, step.motions, step.view)

    def _undo(self) -> None:
        if self._earlier:
            self.recorder.match = self._earlier.pop()
            self.recorder.steps.pop()
            time.sleep(_DOUBLE_CLICK)
            self._take_seats()

    def _download(self, click: Click) -> None:
        if self.recorder.steps and click.event.client is not None:
            name = f"{self._game.name}-{self.match.seed}.json"
            click.event.client.send_file_download(
                name, as_json(self.recorder.replay()), save_immediately=True
            )
