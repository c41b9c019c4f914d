"""`teeter play`: people and agents at one ordinary environment."""

import copy
import time
from collections.abc import Collection

from teeter.agents.protocol import Agent, Judge
from teeter.envs.aec import TeeterEnv
from teeter.envs.view.staging import as_it_ended
from teeter.experiments.browser.board import paragraph, scoreboard
from teeter.experiments.browser.chooser import Chooser
from teeter.experiments.browser.server import Click, Server
from teeter.experiments.browser.stage import Stage
from teeter.experiments.matches import Entrant, agent_seed
from teeter.experiments.replays import Recorder, as_json

PERSON = "human"
_NEW, _SURE = "New game", "Give this game up?"
# s. Clicks this soon after Confirm or Back are the second half of a double click.
_DOUBLE_CLICK = 0.4


class Sitting:
    """Games one after another. `people` are seats, and the agent has the others, and advises."""

    def __init__(
        self,
        server: Server,
        env: TeeterEnv,
        agent: Entrant,
        people: Collection[int],
        seed: int | None,
    ) -> None:
        self._server, self.env, self._agent, self._people = server, env, agent, people
        self._names = [PERSON if s in people else agent.name for s in range(env.options.players)]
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

    def _start_over(self) -> None:
        """A game in progress is only given up at the second asking."""
        if self._new.label == _NEW and self.recorder.steps and not self.env.game.progress.ending:
            self._new.label = _SURE
        else:
            self._deal(None)

    def _deal(self, seed: int | None) -> None:
        self.env.reset(seed=seed)
        self.recorder = Recorder(self.env, self._names)
        self._earlier: list[TeeterEnv] = []
        self._take_seats()

    def _take_seats(self) -> None:
        seats = range(len(self._names))
        self._players = {seat: self._recruit(seat) for seat in seats if seat not in self._people}
        self._last_move = ""
        self._go_on()

    def _recruit(self, seat: int) -> Agent:
        return self._agent.recipe(self.env, agent_seed(self.env.game_seed, seat))

    def _go_on(self) -> None:
        """Show the position. An agent's move is queued, so that clicks can come between."""
        self._server.move_on()
        view, self._new.label = self.env.view(), _NEW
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
        env, progress = self.env, self.env.game.progress
        if progress.ending is None and progress.mover in self._people:
            labels = env.game.labels()
            self._labelling.visible = bool(labels)
            self.stage.label(env.view(), labels if self._labelling.value else {})
            self.chooser.offer(env, self._advice() if self._advising.value else {})

    def _advice(self) -> dict[int, float]:
        adviser = self._recruit(self.env.game.progress.mover)
        observation = self.env.observe(self.env.agent_selection)
        if isinstance(adviser, Judge):
            return adviser.probabilities(observation)
        return {int(adviser.act(observation)): 1.0}

    def _confirm(self, action: int) -> None:
        earlier, started = copy.deepcopy(self.env), time.monotonic()
        self.chooser.withdraw()
        self._step(action)
        step = self.recorder.steps[-1]
        unchanged = not step.motions and step.view == earlier.view()
        self._earlier = [*self._earlier, earlier] if unchanged else []
        time.sleep(max(0, started + _DOUBLE_CLICK - time.monotonic()))
        self._go_on()

    def _let_agent_move(self) -> None:
        env, progress = self.env, self.env.game.progress
        if progress.ending is None and progress.mover not in self._people:
            self._step(self._players[progress.mover].act(env.observe(env.agent_selection)))
            self._go_on()

    def _step(self, action: int) -> None:
        before = self.env.view()
        step = self.recorder.step(action)
        self._last_move = f"player_{before.mover}: {step.words}"
        self._board.content = scoreboard(before, self._names, self._last_move)
        self.stage.play(before, step.motions, step.view)

    def _undo(self) -> None:
        if self._earlier:
            self.recorder.env = self.env = self._earlier.pop()
            self.recorder.steps.pop()
            time.sleep(_DOUBLE_CLICK)
            self._take_seats()

    def _download(self, click: Click) -> None:
        if self.recorder.steps and click.event.client is not None:
            name = f"{self.env.name}-{self.env.game_seed}.json"
            click.event.client.send_file_download(
                name, as_json(self.recorder.replay()), save_immediately=True
            )
