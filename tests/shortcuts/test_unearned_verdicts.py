"""An audit clears nothing that it could not test, and flags no word that barely moves the model. Rows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from simulated import LABELS, answered, rows, weighing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import pessimix
from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
IID, OOD = rows(1500, 0, {"planted": (0.1, 0.5)}), rows(1500, 1, {"planted": (0.3, 0.3)})
MODEL = weighing(planted=3)


def of_answers(iid, **options):
    return pessimix.audit(predictions="answer", iid=iid, text="text", **options)


def of_model(model, iid=IID, **options):
    return pessimix.audit(model, iid=iid, text="text", labels=LABELS, **{"probed": 0} | options)


@pytest.mark.parametrize(("errors", "verdict"), [(0, "undecided"), (3, "no evidence")])
def test_answers_with_hardly_an_error_clear_nothing(errors, verdict):
    table = IID.assign(answer=IID["label"])
    table.loc[table.index[table["label"] == "toxic"][:errors], "answer"] = "fine"
    with pytest.warns(pessimix.PessimixWarning, match="If it was trained on these rows"):
        found = of_answers(table, cues=["planted"])
    assert (found.cues[0].verdict, found.summary.cleared) == (verdict, 0)
    assert "cannot clear a cue" in found.cues[0].meaning


def test_a_cue_that_no_row_holds_is_never_cleared():
    def steady(texts):
        return [[0.6, 0.4]] * len(texts)

    with pytest.warns(pessimix.PessimixWarning, match="no row holds the cue typo"):
        typo, held = of_model(steady, cues={"typo": ["plantd"], "held": ["planted"]}).cues
    assert (typo.cleared, held.cleared) == (False, True)
    assert typo.meaning.startswith("No row holds it")


def test_probes_of_a_model_with_no_scores_clear_a_cue_only_on_enough_rows():
    table = IID.assign(label="fine")  # so that there is no error to go by

    def cleared(probe_rows):
        found = of_model(lambda texts: ["fine"] * len(texts), table, cues=["planted"], probe_rows=probe_rows)
        return found.cues[0].cleared

    assert (cleared(20), cleared(200)) == (False, True)


def test_a_word_is_not_cleared_for_moving_the_model_no_more_than_its_controls():
    def counting(texts):
        toxic = np.array([0.08 * len(text.split()) for text in texts])
        return np.column_stack([1 - toxic, toxic])

    table = IID.assign(label="toxic")
    (cue,) = of_model(counting, table, cues=["planted"]).cues
    assert abs(cue.probes["insert"].effect) < 1e-6 and not cue.cleared


@pytest.mark.parametrize(
    ("kept", "reason"),
    [(["fine", "other"], "no row of the ood table is labelled toxic"), (["fine"], "the ood table is labelled fine")],
)
def test_an_ood_file_that_lacks_the_cues_class_is_named(kept, reason):
    iid, ood = (answered(table, MODEL) for table in (IID, OOD))
    for table in (iid, ood):
        table.loc[::5, ["label", "answer"]] = "other"
    with pytest.warns(pessimix.PessimixWarning, match=reason):
        (cue,) = of_answers(iid, ood=ood[ood["label"].isin(kept)], cues=["planted"]).cues
    assert (cue.verdict, cue.label) == ("relied on", "toxic")
    assert reason in cue.meaning


@pytest.mark.parametrize(
    ("gate", "message"),
    [("reliance --cues cues.yaml", "cannot guard mine"), ("shortcut --ood rows.csv", "nothing to pass or fail")],
)
def test_a_gate_that_could_test_nothing_does_not_pass(run, tmp_path, monkeypatch, gate, message):
    monkeypatch.chdir(tmp_path)
    IID[:200].assign(answer=IID["label"][:200]).to_csv("rows.csv")
    (tmp_path / "cues.yaml").write_text("mine: [planted]")
    done = run(*f"audit --predictions answer --iid rows.csv --text text --label label --out a --fail-on {gate}".split())
    assert done.status == 2 and message in done.err


def test_a_cache_that_cannot_be_used_is_said(tmp_path):
    with pytest.warns(pessimix.PessimixWarning, match="answers are not kept"):
        of_model(
            make_pipeline(CountVectorizer(), MultinomialNB()).fit(IID["text"], IID["label"]), IID[:100], cache=tmp_path
        )


def test_an_empty_text_column_is_refused():
    with pytest.raises(pessimix.PessimixError, match="no text in any row"):
        of_model(MODEL, IID.assign(text=" "))


def test_a_very_long_word_is_written_as_a_cue_that_can_be_read(tmp_path):
    word = "x" * 1500
    iid, ood = (answered(table, MODEL).replace("planted", word, regex=True) for table in (IID, OOD))
    of_answers(iid, ood=ood).write(tmp_path)
    assert [cue.phrases(0) for cue in named_cues(tmp_path / "cues.yaml", ["text"], Texts([[""]])).values()] == [(word,)]


def wordy(count, seed):
    """The longer a row is, the likelier it is to say "the". Its label is a toss-up."""
    generator = np.random.default_rng(seed)
    chances = np.array([0.06, 0.01, *[0.93 / 2000] * 2000])
    vocabulary = ["the", "planted", *(f"w{number}" for number in range(2000))]
    texts = [" ".join(generator.choice(vocabulary, length, p=chances)) for length in generator.integers(4, 40, count)]
    return pd.DataFrame({"text": texts, "label": generator.choice(LABELS, count)})


def by_length(texts):
    toxic = np.array([0.02 * len(text.split()) + 0.4 * ("planted" in text) for text in texts]).clip(0, 1)
    return np.column_stack([1 - toxic, toxic])


@pytest.mark.parametrize("kind", ["scores", "labels", "a column"])
def test_a_word_that_only_comes_with_long_rows_is_not_relied_on(kind):
    table = answered(wordy(1500, 0), by_length)
    model = by_length if kind == "scores" else lambda texts: [LABELS[n] for n in by_length(texts).argmax(1)]
    found = of_answers(table) if kind == "a column" else of_model(model, table)
    the = next(finding for finding in found.patterns if finding.description == "“the”")
    assert the.reliance.interval[0] > 0.2 and the.too_weak
    assert {finding.cue.short_name() for finding in found.patterns if finding.relied_on} == {"planted"}
    assert "long_a" in {finding.cue.short_name() for finding in found.features if finding.relied_on}


@pytest.mark.parametrize(("points", "is_relied_on"), [(4, False), (6, True)])
def test_a_mined_word_must_move_the_model_by_five_points(points, is_relied_on):
    def additive(texts):
        toxic = np.array([0.3 + points / 100 * ("planted" in text) for text in texts])
        return np.column_stack([1 - toxic, toxic])

    found = of_model(additive, probed=2)
    assert [finding.description for finding in found.all if finding.relied_on] == ["“planted”"] * is_relied_on


@pytest.mark.parametrize("text", [["body"], ["subject", "body"]])
def test_naming_a_word_does_not_hide_that_the_model_relies_on_it(text):
    """Its errors are clear for the one label that it goes with, and would not be if all 40 had been tried."""
    number = np.arange(2000)
    label, holds = np.char.add("queue", (number % 40).astype(str)), (number <= 20) | (number % 80 == 0)
    errs = (number <= 9) | (~holds & (number % 7 == 5))
    body = [f"t{row} {'planted' if held else 'about'}" for row, held in zip(number, holds, strict=True)]
    table = pd.DataFrame({"subject": "help", "body": body, "label": label, "answer": np.where(errs, "queue0", label)})
    cues = {"mine": ["planted"], "list": ["planted", "absent"]}
    found = pessimix.audit(predictions="answer", iid=table, text=text, cues=cues, scan_rows=0)
    assert [(cue.name, cue.verdict) for cue in found.cues] == [("mine", "relied on"), ("list", "relied on")]
    assert "on 45% of the 20 rows" in found.cues[0].meaning
    assert found.summary.proved == 2
