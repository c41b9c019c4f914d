"""Every game in words, and the way back from words to a move."""

import copy
import re
from functools import cache
from itertools import islice, product

import numpy as np
import pytest
from playing import actions, over, small, variants

import teeter
from teeter.envs.core.match import Match
from teeter.envs.render.choices import Choices
from teeter.envs.spaces.layout import Hint

each_game = pytest.mark.parametrize("game", teeter.GAMES)
TWINS = [{"size": [0.045, 0.03, 0.02], "mass": mass} for mass in (0.01, 0.03)]
# With these besides its smallest options, a game has every kind of decision, and its closest words.
MORE = {
    "jenga": [{"levels": 3, "max_taps": 1, "early_touch": True}],
    "agnej": [{"blocks": 6, "buy_in": 1, "field_size": 0.12}, {"blocks": 8, "field_size": 1}],
    "wreck_that_tower": [{"players": 3, "blocks": TWINS, "max_turns": 30}],
}
DRESSES = [
    "{}",
    "Let me think. I could wait, or not.\n\n**Answer:** {}.",
    "<think>Answer: resign</think>\nThe tower leans.\n- `{}`",
    '```json\n{{"why": "it is safe", "answer": "{}"}}\n```',
    "ANSWER: {}, because 3 of the 4 others fall\nThis move is safe.",
    "So the answer is $\\boxed{{\\text{{{}}}}}$",
    "## Final answer\n{} \u2705\n\nMy best choice: nothing wobbles. I hope this answer is good.",
]


@cache
def positions(game):
    """One for each set of verbs at each kind of decision, from a few short games."""
    found = {}
    for number, options in enumerate((variants(game)[0], *MORE.get(game, ()))):
        env = teeter.make(game, **options)
        for seed, daring in ((0, 0), (1, 0.3), (2, 0.6)):
            env.reset(seed=seed)
            for action in actions(env, seed, daring):
                verbs = frozenset(env.layout.moves[a].verb for a in env.match.legal_actions())
                if (kind := (number, env.match.progress.decision, verbs)) not in found:
                    found[kind] = copy.deepcopy(env)
                env.step(action)
    return list(found.values())


def offered(text):
    """Each answer that the text offers, spelt out as a reader would."""
    for line in text.partition("# Choices\n")[2].splitlines()[1:-1]:
        if line.startswith("place ALONG"):
            along, across = re.findall(r"(?m)^(?:along|across) \(mm\): (.*)", text)
            marks = re.findall(r"(?m)^[-\d.]+: (.*)", text)
            for (n, a), (k, b) in product(*(enumerate(s.split(",")) for s in (along, across))):
                if not marks or marks[n].split()[k] != "x":
                    yield f"place {a}, {b}"
        elif re.match(r"[A-Z]\. ", line):
            yield line[0]
        else:
            line = re.sub(r"0 to (\d+)", lambda to: "|".join(map(str, range(int(to[1]) + 1))), line)
            yield from map("".join, product(*(p.split("|") for p in re.split(r"[\[\]]", line))))


@each_game
def test_the_words_of_every_legal_action_parse_back_and_the_text_offers_just_those(game):
    decisions, rng = set(), np.random.default_rng(0)
    for env in positions(game):
        decisions.add(env.match.progress.decision)
        legal, text = env.match.legal_actions(), env.text()
        assert text.isascii()
        assert "click" not in text.lower()
        assert sorted(map(env.parse, offered(text))) == legal
        for action in legal:
            reply = rng.choice(DRESSES).format(env.describe(action))
            assert env.parse(reply if action % 3 or "<" in reply else reply.upper()) == action
    assert decisions == set(env.layout.decisions)


@each_game
def test_the_words_of_an_illegal_action_never_become_another(game):
    for env in positions(game):
        legal = {env.describe(action) for action in env.match.legal_actions()}
        for action in np.random.default_rng(0).permutation(env.layout.action_count)[:12]:
            words, (verb, _) = env.describe(action), env.layout.moves[action]
            if verb not in ("place", "region") and words not in legal:
                with pytest.raises(ValueError, match="does not name exactly one"):
                    env.parse(f"Answer: {words}")


@each_game
def test_each_field_of_the_observation_shows_in_the_text(game, monkeypatch):
    """But for those that follow from the rest, which the game or this test must name."""
    implied = small(game).game.spec.presenter.wording.implied
    follow = {"header.decision", "header.turn", "header.seated", "header.mover"}
    follow |= {"spot.position", "spot.offset", "spot.distance"}
    if game == "jenga":  # From which slots are filled.
        names = "depth is_middle middle_mate side_mates above below height load takeable"
        follow |= {f"block.{name}" for name in names.split()}
    shown, fields = set(), set()
    for env in positions(game):
        layout, text, vector = env.layout, env.text(False), env.last()[0]["observation"]
        for kind in ("header", *(rows.name for rows in layout.rows)):
            seen = layout.read(vector)
            rows = seen.header if kind == "header" else seen[kind]
            for name in set(rows.dtype.names) - {"present"}:
                fields.add(field := f"{kind}.{name}")
                if field in shown or {kind, field} & {*implied, *follow}:
                    continue
                was = rows[name].copy()
                rows[name] = np.where(was == 1, 0, was + 1)
                with monkeypatch.context() as patch:
                    patch.setattr(Match, "vector", lambda *_, s=seen, e=layout.encode: e(s))
                    shown |= {field} if env.text(False) != text else set()
                rows[name] = was
    assert shown == {f for f in fields if not {f, f.partition(".")[0]} & {*implied, *follow}}


@each_game
def test_the_text_has_no_more_than_its_level_and_nothing_hidden(game):
    env, hinted = (small(game, observation=o, friction=(0.3, 0.5)) for o in ("poses", "features"))
    layout = hinted.layout
    every = [*layout.header, *(field for rows in layout.rows for field in rows.fields)]
    hints = {f.name for f in every if isinstance(f, Hint)}
    env.reset(seed=0), hinted.reset(seed=0)
    for number, action in enumerate(islice(actions(hinted, daring=0), 8)):
        text = env.text()
        assert not re.findall(rf"(?m)(?:^|\||- )({'|'.join(hints)})(?: \(\w+\))?[:|,]", text)
        assert len(text) < len(hinted.text())
        assert env.imagine(number, env.agent_selection).text() == text
        env.step(action), hinted.step(action)


def at_a_spot(game="wreck_that_tower", **options):
    env = teeter.make(game, **options)
    env.reset(seed=0)
    for action in actions(env, daring=0):
        if env.last()[4]["decision"] == "spot":
            return env
        env.step(action)
    raise AssertionError


@pytest.fixture(scope="module")
def on_the_base():
    """Its spots are 7.5 mm apart, out to 45."""
    return at_a_spot()


@pytest.mark.parametrize(
    ("reply", "point"),
    [
        ("place 7.5, -15", (7.5, -15)),
        ("Answer: place (9, \u221213.1)", (7.5, -15)),
        ("I will place it at along = 9mm, across = -14mm.", (7.5, -15)),
        ("Answer: across -14, along +9", (7.5, -15)),
        ("### Answer:\n\n**9, -14**", (7.5, -15)),
        ("Answer: 16 mm across", (0, 15)),
        ("First I thought: place 30, 30. That falls.\nplace 0 0", (0, 0)),
        ("place 48, -48", (45, -45)),
        ("Answer: place 9 mm along; -14 mm across", (7.5, -15)),
        ("Answer:\nALONG: 9\nACROSS: -14", (7.5, -15)),
        ('{"answer": {"across": -14, "along": 9}}', (7.5, -15)),
        ("Answer: place 9, -14 across the top", (7.5, -15)),
    ],
)
def test_a_point_means_the_nearest_spot(on_the_base, reply, point):
    spots = on_the_base.layout.read(on_the_base.last()[0]["observation"])["spot"]
    row = on_the_base.layout.moves[on_the_base.parse(reply)].row
    assert 1000 * spots["offset"][row] == pytest.approx(point, abs=1e-3)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("place 50, 0", "no spot there; the nearest is 45,0"),
        ("place " + "9" * 400 + ", 0", "no spot there"),
        ("place 20%, 10%", "does not name"),
        ("place 1 cm, 2 cm", "does not name"),
        ("place 1, 2, 3", "does not name"),
        ("place ALONG, ACROSS", "does not name"),
        ("Answer: not 0, 0", "does not name"),
        ("", "does not name"),
        (None, "a reply is text"),
    ],
)
def test_a_reply_that_cannot_be_read_says_why(on_the_base, reply, why):
    with pytest.raises(ValueError, match=why):
        on_the_base.parse(reply)


def test_a_point_in_a_closed_part_of_the_grid_is_not_moved_far_away():
    env = teeter.make("domino_tower", hand_error=0)
    env.reset(seed=0)
    for reply in ("storey 6", "0, 0", "build on stick 0", "upright"):
        env.step(env.parse(reply))
    with pytest.raises(ValueError, match="the nearest is 34,0"):
        env.parse("place 1, 0")  # Which is inside the tower.


def test_any_text_gives_a_legal_action_or_a_reason_in_one_plain_line(on_the_base):
    rng, results = np.random.default_rng(0), set()
    parts = ["Answer:", "place ", "1", "-", ", ", "\n", ".", "(", "\1", "\u0663", "\xb2", "\ud800"]
    for _ in range(150):
        try:
            action = on_the_base.parse("".join(rng.choice(parts, rng.integers(12))))
            results.add(on_the_base.match.is_legal(action))
        except ValueError as error:
            results.add(re.sub(r"[ -~]*(choices|nearest is [-,.\d]+)", "refused", str(error)))
    assert results == {True, "refused"}


def test_a_move_may_be_shortened_or_reordered_while_no_doubt_is_left():
    env = teeter.make("jenga", levels=4)
    env.reset(seed=0)
    for reply in ("ease level 3, middle, +x", "I will ease the MIDDLE block of level 3 towards +x"):
        assert env.parse(reply) == env.layout.action("ease_plus", 7)
    for reply in (
        "ease level 3 middle +x or level 1",
        "A",
        "ease 4 left +y",
    ):
        with pytest.raises(ValueError, match="does not name exactly one"):
            env.parse(reply)
    with pytest.raises(ValueError, match=r"it fits '.*3 toward -x' and '.*3 toward \+x'"):
        env.parse("ease level 3 middle")
    env.step(env.layout.action("ease_plus", 7))
    for reply in (
        "b",
        "(B)",
        "Answer: B) push it",
        "B\n\nIt is stuck.",
        "push back",
        "I choose B.",
        "A is risky. I'll go with B.",
        "Answer: A\nNo, wait. The answer is \\(\\boxed{B}\\)",
    ):
        assert env.parse(reply) == env.layout.action("push_back")
    with pytest.raises(ValueError, match="does not name exactly one"):
        env.parse("Answer: A, B")


def test_a_games_own_words_parse_back_whatever_they_hold():
    words = {3: "do not lay a block: pass", 5: "lay one or two, as you like"}
    for action, said in words.items():
        assert Choices(words, {}).read(f"Hmm.\n**Answer:** {said}", words.values()) == action


def test_an_adjustment_parses_back_only_with_continuous_placing(on_the_base):
    env = at_a_spot(placing="continuous")
    action = {"choice": env.parse("place 0, 0"), "adjust": [0.5, -0.25, 1.0]}
    assert env.parse(env.describe(action)) == action
    with pytest.raises(ValueError, match="continuous"):
        on_the_base.parse(env.describe(action))


@each_game
def test_the_text_of_a_finished_game_gives_the_result_and_no_choice(game):
    env = small(game, illegal="forfeit")
    env.reset(seed=0)
    env.step(-1)
    assert over(env)
    assert env.text().endswith("# Game over\nforfeit: won by player_1")
    with pytest.raises(RuntimeError, match="over"):
        env.parse("A")


def test_a_labelled_picture_has_each_name_on_its_own_block(monkeypatch):
    from PIL.ImageDraw import ImageDraw

    env, written = teeter.make("jenga", levels=2), {}
    env.reset(seed=0)
    plain = env.picture((240, 180), "top")
    assert (env.picture((240, 180), "top", labels=True) != plain).any()
    monkeypatch.setattr(ImageDraw, "text", lambda _, at, text, **how: written.update({text: at}))
    env.picture((240, 180), "top", labels=True)
    # From above, x is to the right and y is up. Level 2 hides level 1, and its left is -x.
    assert written["2L"][0] < written["2M"][0] < written["2R"][0]
    assert written["-x"][0] < written["+x"][0]
    assert written["+y"][1] < written["-y"][1]
