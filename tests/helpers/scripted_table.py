"""A table without physics, on which a test decides what falls."""

from collections import defaultdict, deque

from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.table import Report


class ScriptedTable:
    """Does exactly as it is told. `script[command]` holds the reports that a command gives next."""

    def __init__(self, blocks=None, supports=None):
        self.structure = Structure.of(blocks or {})
        self.supports = dict(supports or {})
        self.resistance = defaultdict(float)
        self.script = defaultdict(deque)
        self.commands = []
        self.motions = None
        self.fallen = frozenset()

    def topple_at(self, command, *blocks):
        self.script[command].append(Report(fallen=frozenset(blocks or [0])))

    def report(self, command, *arguments, **usual):
        self.commands.append((command, *arguments))
        return self.script[command].popleft() if self.script[command] else Report(**usual)

    def set_down(self, aims, keep_clear=()):
        self.commands.append(("set_down", dict(aims), tuple(keep_clear)))
        self.structure = self.structure.plus(Structure.of(aims))

    def wait(self):
        return self.report("wait")

    def slide(self, block, direction, distance, gently=True):
        report = self.report("slide", block, direction, distance, gently, travelled=distance)
        self._shift(block, direction * report.travelled)
        return report

    def pull_out(self, block, direction, distance):
        report = self.report("pull_out", block, direction, distance)
        if not report.fallen:
            self.structure = self.structure.without([block])
        return report

    def nudge(self, block, direction):
        report = self.report("nudge", block, direction, travelled=0.005)
        self._shift(block, direction * report.travelled)
        return report

    def clear_away(self, blocks):
        self.structure = self.structure.without(blocks)
        return self.report("clear_away", tuple(blocks))

    def _shift(self, block, offset):
        self.structure = self.structure.plus(self.structure.only([block]).shifted(offset))
