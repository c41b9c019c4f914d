import pytest
from playing import actions, small, variants

import teeter


@pytest.mark.parametrize("game", teeter.GAMES)
def test_numeric_infos_have_the_same_keys_throughout_and_say_what_the_words_do(game):
    numeric, worded = small(game, info="numeric", max_turns=12), small(game, max_turns=12)
    for env in (numeric, worded):
        env.reset(seed=2)
    for action in actions(worded, 2):
        for env in (numeric, worded):
            env.step(action)
        for player, words in worded.infos.items():
            info = numeric.infos[player]
            assert {type(value) for value in info.values()} == {int, float}
            assert info == {
                "turn": words["turn"],
                "decision": numeric.layout.decisions.index(words["decision"]),
                "score": words["scores"][player],
                "fallen": words["fallen"],
                "outcome": numeric.outcomes.index(words["outcome"]) if "outcome" in words else -1,
                "won": player in words.get("winners", ()),
                "lost": player in words.get("losers", ()),
            }
    assert info["outcome"] >= 0


def test_one_seat_is_named_by_its_number():
    env = teeter.single_seat("jenga", ["careful"], 1, info="numeric", **variants("jenga")[0])
    _, info = env.reset(seed=0)
    assert (info["player"], info["opponent"]) == (1, 0)
