"""The how-to's examples, as they are printed, and the refit of scikit-learn's estimators."""

import pickle
import re
import shlex
from pathlib import Path

import pytest
from merged import COLUMN, EVEN, NAMES, merged_rows
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pessimix

HOW_TO = (Path(__file__).parents[2] / "docs/how-to/use-your-own-trainer.md").read_text("utf-8")
HOW_TO = HOW_TO.replace("body", "text").replace("queue", "label")
TRAINER, PIPELINE = re.findall(r"(?s)```python\n(.+?)```", HOW_TO)
TRAIN, DEV, TEST = merged_rows(), merged_rows(seed=1), merged_rows(EVEN, seed=2)


def accuracy(model):
    """On even rows, it is 0.5 by the source and 0.8 by the fair word."""
    return pessimix.evaluate(model, TEST, **NAMES).rules["mixture"].accuracy


@pytest.mark.parametrize(("flags", "expected"), [("--strength 0", 0.5), ("", 0.8), ("--remedy offset", 0.8)])
def test_the_trainer_of_the_how_to_learns_the_fair_word(run, encoder_folder, tmp_path, monkeypatch, flags, expected):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    Path("cues.yaml").write_text(re.search(r"echo '(.+)' > cues.yaml", HOW_TO)[1])
    assert run(*shlex.split(re.search(r"(?m)^pessimix (repair .+)", HOW_TO)[1]), *flags.split()).status == 0
    # The tests' encoder is not pretrained, so it needs larger steps.
    exec(re.sub(r'"google/\S+"', repr(str(encoder_folder)), TRAINER).replace("3e-4", "1e-2"), {})
    assert accuracy("repaired-model") == pytest.approx(expected, abs=0.05)


def words(last=None):
    return make_pipeline(CountVectorizer(), LogisticRegression() if last is None else last)


def test_the_pipeline_of_the_how_to_is_refitted_and_every_verb_takes_the_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    exec(PIPELINE, made := {})
    pipeline, fixed = made["pipeline"], made["fixed"]
    assert made["refitted"].score(TEST["text"], TEST["label"]) == accuracy(fixed) == pytest.approx(0.8, abs=0.01)
    assert pessimix.compare(pipeline, fixed, TEST, cues=COLUMN, **NAMES).regressions == []
    assert pessimix.audit(fixed, iid=TEST, cues={"pet": ["dog"]}, probed=0).shortcuts == []
    assert accuracy(pessimix.fix(fixed, TRAIN, dev=DEV, cues={"filler": ["very"]})) > 0.75  # the source stays removed


WRAPPED = {
    "search": lambda: GridSearchCV(words(), {"logisticregression": [LinearSVC(), MultinomialNB()]}, scoring="f1_macro"),
    "search last": lambda: words(GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2)),
    "frozen": lambda: CalibratedClassifierCV(FrozenEstimator(words().fit(DEV["text"], DEV["label"] == "yes")), cv=2),
    "threshold": lambda: TunedThresholdClassifierCV(words(), cv=2, thresholds=9),
    "votes": lambda: VotingClassifier([("a", words()), ("b", words(OneVsRestClassifier(LinearSVC())))]),
    "no weights": lambda: words(KNeighborsClassifier(75)),
    "no routing": lambda: words(AdaBoostClassifier(n_estimators=5)),
    "table": lambda: make_pipeline(make_column_transformer((CountVectorizer(), "text")), LogisticRegression()),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_any_estimator_is_refitted_and_stays_as_it_was(name, monkeypatch):
    monkeypatch.setattr("pessimix.predictors.refitting.inform", (notes := []).append)
    inputs = ["text"] if name == "table" else "text"
    before = WRAPPED[name]().fit(TRAIN[inputs], TRAIN["label"] == "yes")
    before.predict(TEST[inputs])
    saved, names = pickle.dumps(before), {"False": "no", "True": "yes"}
    refitted = pessimix.fix(before, TRAIN, dev=DEV, cues=COLUMN, map=names, **NAMES).estimator
    assert pickle.dumps(before) == saved and type(refitted) is type(before)
    old, new = ((each.predict(TEST[inputs]) == (TEST["label"] == "yes")).mean() for each in (before, refitted))
    assert old < 0.66 and new > 0.72
    assert ("each row is repeated" in "".join(notes)) == name.startswith("no ")


def test_a_search_scores_its_folds_by_the_weights():
    """By plain folds, the source alone would win."""
    vocabularies = [["cat", "dog"], ["good", "bad"]]
    search = GridSearchCV(words(), {"countvectorizer__vocabulary": vocabularies}).fit(TRAIN["text"], TRAIN["label"])
    refitted = pessimix.fix(search, TRAIN, dev=DEV, cues=COLUMN, **NAMES).estimator
    assert (search.best_index_, refitted.best_index_) == (0, 1)
    assert refitted.best_score_ == pytest.approx(0.8, abs=0.05)


def test_an_estimator_that_cannot_be_fitted_again_gets_advice():
    search = GridSearchCV(words(), {}, cv=[(range(300), range(300, 600))]).fit(TRAIN["text"], TRAIN["label"])
    with pytest.raises(pessimix.PessimixError, match=r"could not be fitted again .*pessimix\.repair"):
        pessimix.fix(search, TRAIN[:400], dev=DEV, cues=COLUMN, **NAMES)
