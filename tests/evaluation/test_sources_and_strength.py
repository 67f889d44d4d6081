"""Comparisons in which the cue is a column, and the figures for a weaker fix. The rows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pessimix

LABELS, SOURCE = ["fine", "toxic"], {"source": {"column": "source"}}


def merged(chances, seed):
    """`chances` are those of coming from the forum, for a fine row and a toxic one. A text holds its own evidence."""
    generator = np.random.default_rng(seed)
    toxic = generator.random(3000) < 0.5
    forum = generator.random(3000) < np.take(chances, 1 * toxic)
    evidence = np.where(toxic, 1, -1) + np.sqrt(2) * generator.normal(size=3000)
    texts = [f"{value:.5f} {'zorp' if is_forum else 'the'}" for value, is_forum in zip(evidence, forum, strict=True)]
    return pd.DataFrame(
        {"text": texts, "label": np.take(LABELS, 1 * toxic), "source": np.where(forum, "forum", "mail")}
    )


def model(on_forum, on_mail, forum_skill=1):
    def odds(evidence, word):
        return forum_skill * float(evidence) + on_forum if word == "zorp" else float(evidence) + on_mail

    return lambda texts: expit(np.outer([odds(*text.split()) for text in texts], [-1, 1]))


def compare(before, after, *tables, **keywords):
    return pessimix.compare(before, after, *tables, text="text", labels=LABELS, positive="toxic", **keywords)


@pytest.mark.parametrize("chances", [(0.1, 0.9), (0, 0.9), (0.02, 0.3), (0.7, 0.98)])
@pytest.mark.parametrize("natural_gap", [0, 0.15])
def test_the_fix_of_a_source_passes_on_even_rows_though_the_source_is_also_a_group(chances, natural_gap):
    fine, toxic = np.clip(chances, 0.01, 0.99)
    before = model(np.log(toxic / fine), np.log((1 - toxic) / (1 - fine)))
    tables = merged(chances, 0), merged((0.5, 0.5), 1)
    found = compare(before, model(-natural_gap, natural_gap), *tables, cues=SOURCE, group="source")
    assert found.verdict == "better"
    assert {(each.kind, each.value) for each in found.slices} == {("all", None), ("value", "forum"), ("value", "mail")}


@pytest.mark.parametrize(
    ("after", "verdict"), [(model(-1.5, 1.5), "turned round"), (model(0, 0, forum_skill=-0.1), "worse")]
)
def test_a_source_may_not_turn_round_or_be_given_up(after, verdict):
    found = compare(model(2.2, -2.2), after, merged((0.1, 0.9), 0), merged((0.5, 0.5), 1), cues=SOURCE)
    assert verdict in {each.verdict for each in found.regressions if each.value == "forum"}


def test_a_file_without_the_column_is_still_compared():
    tables = merged((0.1, 0.9), 0), merged((0.5, 0.5), 1).drop(columns="source")
    with pytest.warns(pessimix.PessimixWarning, match='"source" is left out'):
        assert compare(model(2.2, -2.2), model(0, 0), *tables, cues=SOURCE).verdict == "better"


def test_each_strength_has_the_errors_of_the_model_that_is_fixed_so_far(tmp_path):
    table = merged((0.1, 0.6), 0)
    found = compare(model(2, -1), model(0, 0), table, cues={"zorp": ["zorp"]})
    toxic, held = table["label"] == "toxic", table["source"] == "forum"
    assert [each.strength for each in found.sets[0].trade_offs] == [0, 0.25, 0.5, 0.75, 1]
    for each in found.sets[0].trade_offs:
        flagged = model(2 * (1 - each.strength), each.strength - 1)(table["text"])[:, 1] > 0.5
        expected = 1 - flagged[toxic].mean(), flagged[~toxic].mean(), flagged[~toxic & held].mean()
        assert (each.misses, each.false_alarms, each.false_alarms_with_cue) == pytest.approx(expected)
    first, *_, last = found.sets[0].trade_offs
    assert first.control == pytest.approx(first.false_alarms, abs=0.005) and last.control < last.false_alarms
    found.write(tmp_path)
    assert (tmp_path / "report.html").read_text().count("<polyline") == 3
    assert compare(model(2, -1), model(0, 0), table).sets[0].trade_offs == []
