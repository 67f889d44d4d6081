"""A word is found, and taken out cleanly, however it is written."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.cues.words import words

# The cue, a text that holds it, and that text with it removed.
HELD = [
    ("women", "The women's team", "The team"),
    ("women", "WOMEN’S rights, womenʼs and women´s too", "rights, and too"),
    ("women's", "a Women’s club", "a club"),
    ("'s", "the women's team", "the women team"),
    ("muslims", "the Muslims' rights", "the rights"),
    ("muslims", "'ask muslims' he said", "'ask ' he said"),
    ("they", "so they're here", "so here"),
    ("don't", "I DON’T care", "I care"),
    ("n't", "I do n't care", "I do care"),
    ("islam", "contre l'islam, dell’Islam", "contre,"),
    ("l", "l'islam", "'islam"),
    ("iran", "dün İran'da kar", "dün kar"),
    ("iranlı", "bir İranlı ve İRANLI", "bir ve"),
    ("İranlı", "bir iranlı", "bir"),
    ("ıraklı", "bir Iraklı ve IRAKLI", "bir ve"),
    ("Iraklı", "bir ıraklı", "bir"),
    ("ισλάμ", "το ΙΣΛΑΜ", "το"),
    ("straße", "die STRASSE", "die"),
    ("café", "a cafe\u0301 here", "a here"),
    ("❤", "so ❤\ufe0f it", "so it"),
    ("❤\ufe0f", "so ❤ it", "so it"),
    ("👍", "ok 👍🏽 then", "ok then"),
    ("🏳\u200d🌈", "a 🏳\ufe0f\u200d🌈 flag", "a flag"),
    ("muslim", "\ufeffmuslim, a mus\u200blim, a mus\u00adlim\u200f", ", a, a"),
    ("women", "ｗｏｍｅｎ and 𝐖𝐨𝐦𝐞𝐧 and", "and and"),
    ("office", "the oﬃce", "the"),
    ("ガス", "のｶﾞｽ代", "の代"),
    ("مسلم", "هو مُسْلِم و مسـلم", "هو و"),
    ("metoo", "yes #MeToo and @metoo.", "yes and."),
    ("#metoo", "yes #MeToo now", "yes now"),
    ("muslims", "#ban_muslims now", "#ban now"),
    ("muslim", "an anti-Muslim, Muslim‑owned, pro-muslim-rights shop", "an anti, owned, pro-rights shop"),
    ("african american", "an African-American poet", "an poet"),
    ("african-american", "an African American poet", "an poet"),
    ("\u200b", "a \u200b b", "a b"),
]
NOT_HELD = [
    ("can", "I can't"),
    ("don", "I don’t"),
    ("won", "WON'T"),
    ("men", "women's"),
    ("women's", "women"),
    ("cafe", "café"),
    ("sik", "çok sık"),
    ("👍🏿", "👍🏻 👍"),
    ("🌈", "🏳\ufe0f\u200d🌈"),
    ("#metoo", "metoo"),
    ("a-", "a cat"),
    (".", "well…"),
]


@pytest.mark.parametrize(("word", "text", "without"), HELD)
def test_a_word_is_found_and_removed_with_what_clings_to_it(word, text, without):
    cue = AnyWord((word,))
    assert cue.removed_from((text,)) == (without,)
    assert cue.values(Texts([[text, without]])).tolist() == [1, 0]


@pytest.mark.parametrize(("word", "text"), NOT_HELD)
def test_another_word_is_left_alone(word, text):
    cue = AnyWord((word,))
    assert (cue.rows(Texts([[text]])).tolist(), cue.removed_from((text,))) == ([], (text,))


CHARACTERS = "nNtTsSİıIßςάé'’`´ʼ-_#.…™ｗｶﾞ東ำมـَ ❤👍🏽\u0301\u0307\u200b\u200d\ufe0f\u00ad\n"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text(CHARACTERS, max_size=8))
@example("can't've")
def test_every_word_of_a_text_is_a_cue_that_finds_it_there(text):
    """Mined words are written into a cues file, and must match there as they did in the audit."""
    for word in words(text):
        assert AnyWord((word,)).values(Texts([[text]])).tolist() == [1]
        assert AnyWord((word,)).spans(text, 0)
