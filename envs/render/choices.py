"""The moves that are on offer, in words, and the way back from a reply to one of them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from itertools import chain
from string import ascii_lowercase

import numpy as np

from teeter.envs.errors import InputError
from teeter.envs.render.wording import Point, numbers
from teeter.envs.spaces.actions import Action

# Up to this many choices get a line and a letter each. More are given as patterns and as a grid.
MOST_LETTERED = 12
# The answer is looked for in this many of a reply's last characters.
_TAIL = 4000
# mm. A point means the nearest spot, if that is within one step of the grid or within this.
_NEAR = 10
_NUMBER = r"[-+]?\d*\.?\d+"
_PLAIN = str.maketrans('\u2212\u2013\u2014\u2019\xd7_"{}[]\t\xa0', "--;'x        ", "*`#$")
_MARKER = (
    r"(?m)<answer>|\banswer *(?::|=|is\b)|^ *(?:final )?answer *$"
    r"|\b(?:move|choice|action) *:|\\boxed"
)
# What is passed over: LaTeX, a closing tag, an emoji, a list's mark, and a turn by nothing.
_NOISE = r"(?m)\\[()]?\w*|</\w+>|[^\w\0-~]|^ *(- |>|\d+\. )|turned 0\b"
# What would part a point's two numbers, as in "along: 9; across: 3".
_IN_A_POINT = r"(?:(?<=along)|(?<=across)) *:|[;\n]\s*(?=across[ :=]*[-+\d]|[-+\d.m ]+ across)"
_CLAUSE_END = r"[;!?\r\n]|[.:](?:\s|$)| - |\((?=[a-z]+ [a-z])|\b(?:because|since|so|as|which)\b"
_LETTER = r"(?:.*\b(?:option|choice|choose|pick|with|is) )?\(?([a-z])(?:\).*|, \w\w.*)?"
_FILLER = {"a", "an", "the", "it", "its", "to", "of", "at", "in", "mm", "degrees", "toward"}
_UNCLEAR = "does not name exactly one of the choices"
_DOUBT = r"\b(?:or|not|never|avoid|cannot|instead|\w+n't)\b"


class Choices:
    def __init__(self, words: Mapping[int, str], points: Mapping[int, Point]) -> None:
        """Both are by action: the legal ones' words, and in mm the spots of any grid in view."""
        self.words, self.points = words, points
        lettered = zip(words, ascii_lowercase * (len(words) <= MOST_LETTERED), strict=False)
        self.letters = {action: letter.upper() for action, letter in lettered}
        self._tokens = {action: _tokens(each) for action, each in words.items()}
        self._verbs = {verb for tokens in self._tokens.values() for verb in tokens[:1]}

    def lines(self) -> list[str]:
        if self.letters:
            lines = [f"{letter}. {self.words[action]}" for action, letter in self.letters.items()]
            return [*lines, 'End with "Answer:" and the letter or the words of one choice.']
        lines = ["place ALONG, ACROSS (in mm; the nearest spot is taken)"] * bool(self.points)
        lines += _patterns(words for a, words in self.words.items() if a not in self.points)
        return [*lines, 'End with "Answer:" and one of these lines, filled in.']

    def read(self, reply: str, every_move: Iterable[str]) -> Action:
        """The action that a reply names. `every_move` has the words of the illegal ones too."""
        whole = _tokens(re.split(_MARKER, reply[-_TAIL:].lower())[-1])
        for exact, own in self._tokens.items():
            if own and own == whole:  # A game's words may hold anything, such as "or".
                return exact
        said, _, adjust = self._answer_in(reply).partition(", adjusted by")
        action = None if re.search(_DOUBT, said) else self._named(said, every_move)
        if action is None:
            raise InputError(f"{said!a:.80} {_UNCLEAR}")
        shares = [float(share) for share in re.findall(_NUMBER, adjust)]
        return {"choice": action, "adjust": shares} if adjust else action

    def _answer_in(self, reply: str) -> str:
        """The last clause that reads like a move. Only those after "Answer:" count, if any are."""
        text = reply.rpartition("</think>")[2].rstrip()[-_TAIL:].lower().translate(_PLAIN)
        opening, *marked = map(_clauses, re.split(_MARKER, text))
        answers = [clauses[0] for clauses in marked if clauses]
        telling = {"place", *(chain(*self._tokens.values()) if answers else self._verbs)}
        moves = [
            clause
            for clause in answers or opening
            if re.fullmatch(_LETTER, clause)
            or telling.intersection(_tokens(clause))
            or (answers and re.search(r"\d", clause))
        ]
        return "".join((moves or answers or opening)[-1:])

    def _named(self, said: str, every_move: Iterable[str]) -> int | None:
        """By a letter, by its own words, by a point, or by enough words to leave no doubt."""
        tokens = _tokens(said.removesuffix(", with no room for the adjustment"))
        tokens = tokens[next((n for n, token in enumerate(tokens) if token in self._verbs), 0) :]
        letter = re.fullmatch(_LETTER, said)
        for action, own in self._tokens.items():
            if own == tokens or (letter and letter[1].upper() == self.letters.get(action)):
                return action
        if self.points and (spot := self._spot(said)) is not None:
            return spot
        # A number or a word of any other move rules a choice out. Other words are passed over.
        vocabulary = {token for words in every_move for token in _tokens(words)}
        known = Counter(t for t in tokens if t in vocabulary or re.match(_NUMBER, t))
        others = {a: Counter(own) for a, own in self._tokens.items() if a not in self.points}
        fitting = {action: own for action, own in others.items() if known and known <= own}
        least = (
            reduce(Counter.__and__, fitting.values())
            if fitting and known == Counter(tokens)
            else known
        )
        found = next((action for action, own in fitting.items() if own == least), None)
        if found is None and len(fitting) > 1:
            first, second, *_ = (self.words[action] for action in fitting)
            raise InputError(f"{said!a:.80} {_UNCLEAR}: it fits {first!a} and {second!a}")
        return found

    def _spot(self, said: str) -> int | None:
        said = re.sub(r"\b(block|stick|storey) \d+(?![\d.]| ?mm| along)", "", said)
        point = [float(part) for part in re.findall(_NUMBER, said)]
        axes = re.findall(r"\b(along|across|x|y)\b", said)
        is_across_first = axes[:1] in (["across"], ["y"]) and len(axes) >= len(point)
        point += [0.0] * (len(point) == len(axes) == 1)
        if len(point) != 2 or re.search(r"\d ?(%|c?m\b)|nudge", said):
            return None
        point = point[::-1] if is_across_first else point
        spots = np.array(list(self.points.values()))
        nearest = np.hypot(*(spots - point).T).argmin()
        steps = np.array([np.median(np.diff(np.unique(axis)).tolist() or 2) for axis in spots.T])
        outside = abs(np.clip(point, spots.min(axis=0), spots.max(axis=0)) - point) > steps / 2
        if outside.any() or (abs(spots[nearest] - point) > steps.clip(_NEAR)).any():
            raise InputError(f"there is no spot there; the nearest is {numbers(spots[nearest])}")
        return action if (action := list(self.points)[nearest]) in self.words else None


def _clauses(text: str) -> list[str]:
    parts = re.split(_CLAUSE_END, re.sub(_IN_A_POINT, " ", re.sub(_NOISE, " ", text)))
    return [part.strip(" ,'") for part in parts if re.search(r"\w", part)]


@lru_cache(maxsize=4096)
def _tokens(words: str) -> tuple[str, ...]:
    """Words and numbers, each in one spelling, less the words that tell no two moves apart."""
    words = re.sub(r"(?<=[a-z])-(?=[a-z])|(?<=toward)s", "", words.lower())
    found = re.findall(rf"({_NUMBER})(%?)|([-+]?[^\W\d]+)", words)
    return tuple(word or f"{float(n):zg}{unit}" for n, unit, word in found if word not in _FILLER)


def _patterns(phrases: Iterable[str]) -> list[str]:
    """Phrases that differ in one word become one, such as "take block [0|1|7]"."""
    patterns = [tuple(re.findall(r"(?:on (?=e))?[^\s,]+|,", phrase)) for phrase in phrases]
    for slot in reversed(range(max(map(len, patterns), default=0))):
        merged: dict[tuple[tuple[str, ...], tuple[str, ...], bool], list[str]] = {}
        for words in patterns:
            around = words[:slot], words[slot + 1 :], len(words) > slot
            merged.setdefault(around, []).extend(words[slot : slot + 1])
        patterns = [(*head, *_either(words), *tail) for (head, tail, _), words in merged.items()]
    return [" ".join(words).replace(" ,", ",") for words in patterns]


def _either(words: list[str]) -> list[str]:
    is_a_range = len(words) > 3 and words == list(map(str, range(len(words))))
    return [f"[{f'0 to {words[-1]}' if is_a_range else '|'.join(words)}]"] if words[1:] else words
