"""`pessimix.compare`, on synthetic rows whose texts carry their own evidence."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import simulated
from scipy import stats
from scipy.special import expit, softmax
from sklearn.metrics import accuracy_score, roc_auc_score, roc_curve

import pessimix
from pessimix import PessimixError, PessimixWarning
from pessimix.evaluation.paired import holm, p_lower_share, paired_change
from pessimix.predictors.function import FunctionPredictor

LABELS = ["fine", "toxic"]
WORDS = ["zorp", "blick", "wug", "dax"]
CUES = {"planted": WORDS}


def rows(count, seed=0, chances=(0.05, 0.5), toxic_share=0.5):
    """Each text starts with the log odds that its content gives, and a second draw of noise."""
    generator = np.random.default_rng(seed)
    toxic = generator.random(count) < toxic_share
    evidence, noise = generator.normal(np.where(toxic, 1, -1), np.sqrt(2)), generator.normal(size=count)
    word = np.where(generator.random(count) < np.take(chances, 1 * toxic), generator.choice(WORDS, count), "the")
    site = generator.choice(["big", "other", "small"], count, p=[0.6, 0.37, 0.03])
    texts = [f"{e:.5f} {n:.5f} {w} {s}" for e, n, w, s in zip(evidence, noise, word, site, strict=True)]
    return pd.DataFrame({"text": texts, "label": np.take(LABELS, 1 * toxic), "site": site, "held": word != "the"})


@dataclass
class Model:
    weights: dict
    bias: float = 0
    noise: float = 0

    def __call__(self, texts):
        odds = [
            float(evidence) + self.noise * float(noise) + self.bias + sum(self.weights.get(word, 0) for word in words)
            for evidence, noise, *words in map(str.split, texts)
        ]
        return np.column_stack([expit(np.negative(odds)), expit(odds)])


# The best models for `rows` with the planted words, and without them.
LEANING = Model(dict.fromkeys(WORDS, np.log(0.5 / 0.05) - np.log(0.5 / 0.95)), np.log(0.5 / 0.95))
HONEST = Model({})


def compare(before, after, *tables, **keywords):
    return pessimix.compare(before, after, *tables, **{"text": "text", "labels": LABELS} | keywords)


def find(found, kind, label=None, value=None):
    return next(each for each in found.slices if (each.kind, each.label, each.value) == (kind, label, value))


def test_the_paired_test_is_mcnemars_and_the_interval_bonett_and_prices():
    before, after = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [1, 7, 1, 12], axis=1).astype(bool)
    change = paired_change(before, after)
    assert change.p_fall == pytest.approx(stats.binomtest(7, 8, alternative="greater").pvalue)
    assert change.p_rise == pytest.approx(stats.binomtest(1, 8, alternative="greater").pvalue)
    # −6/23 ± 1.96 √((10/23 − 36/529) / 23)
    assert (change.change, *change.interval) == pytest.approx((-6 / 21, -0.5084, -0.0134), abs=1e-4)
    assert p_lower_share(0.2, 10, 0.7, 20) == pytest.approx(stats.fisher_exact([[2, 8], [14, 6]], "less").pvalue)
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("size", [5, 20, 60])
@pytest.mark.parametrize(("gain", "loss"), [(0, 0.02), (0.01, 0.01), (0.05, 0.2), (0.3, 0.3)])
def test_the_interval_covers_the_truth_with_few_rows(size, gain, loss):
    counts = [(up, down, size - up - down) for up in range(size + 1) for down in range(size + 1 - up)]
    intervals = np.array([paired_change(*np.repeat(np.eye(3, dtype=bool)[[1, 0]], n, 1)).interval for n in counts])
    covered = (intervals[:, 0] <= gain - loss) & (gain - loss <= intervals[:, 1])
    assert stats.multinomial.pmf(counts, size, [gain, loss, 1 - gain - loss]) @ covered > 0.93


def test_the_figures_are_scikit_learns():
    table = rows(1500)
    found = compare(LEANING, HONEST, table, cues=CUES, group="site")
    toxic, held, two = table["label"] == "toxic", table["held"], found.sets[0].two_classes
    cue = next(subset for subset in two.subsets if subset.kind == "cue")
    for side, model in {"before": LEANING, "after": HONEST}.items():
        scores = model(table["text"])[:, 1]
        for each, picked in [
            (find(found, "all"), table.index),
            (find(found, "without cue", "fine"), ~held & ~toxic),
            (find(found, "word", "toxic", "wug"), table["text"].str.contains("wug") & toxic),
            (find(found, "group", None, "small"), table["site"] == "small"),
        ]:
            assert getattr(each.accuracy, side) == accuracy_score(toxic[picked], scores[picked] > 0.5)
        for auc, picked in [
            (found.sets[0].auc, table.index),
            (cue.auc, held),
            (cue.bpsn, held != toxic),
            (cue.bnsp, held == toxic),
        ]:
            assert getattr(auc, side) == pytest.approx(roc_auc_score(toxic[picked], scores[picked]))
    false_positives, recalls, thresholds = roc_curve(toxic, scores, drop_intermediate=False)
    point = np.flatnonzero(np.isclose(recalls, two.recall))[0]
    assert (two.positive, two.matched_recall) == ("toxic", two.recall)
    assert two.subsets[0].false_positives.after == pytest.approx(false_positives[point])
    assert cue.false_positives.after == (scores[held & ~toxic] >= thresholds[point]).mean()
    assert f" to {cue.false_positives.after:.0%}; without the cue “planted”, from" in " ".join(repr(found).split())


def test_the_interval_of_auc_is_as_wide_as_a_bootstraps():
    table, generator = rows(400), np.random.default_rng(0)
    low, high = compare(LEANING, HONEST, table).sets[0].auc.interval
    toxic, (before, after) = table["label"].eq("toxic").to_numpy(), (m(table["text"])[:, 1] for m in (LEANING, HONEST))
    draws = generator.integers(400, size=(150, 400))
    changes = [roc_auc_score(toxic[some], after[some]) - roc_auc_score(toxic[some], before[some]) for some in draws]
    assert high - low == pytest.approx(2 * 1.96 * np.std(changes), rel=0.15)


def test_an_honest_fix_passes_and_its_cost_is_shown():
    tables = {"usual": rows(6000), "reversed": rows(3000, 1, (0.5, 0.05))}
    found = compare(LEANING, HONEST, tables, cues=CUES, group="site")
    assert (found.verdict, found.regressions) == ("better", [])
    assert [each.cues[0].label for each in found.sets] == ["toxic", "toxic"]
    assert find(found, "cue", "fine").verdict == "better"
    for each in (find(found, "cue", "toxic"), find(found, "without cue", "fine")):
        assert each.verdict == "cost" and each.accuracy.change < -0.08
    largest = min(found.losses, key=lambda each: each.accuracy.change)
    first = (
        f"found. What it costs - In {largest.set}, more missed cases: it catches {largest.accuracy.after:.0%} of the"
    )
    assert f"{first} “toxic” rows with “{largest.value}”" in " ".join(repr(found).split())
    assert "What it gains" in found._repr_html_()
    assert compare(LEANING, HONEST, tables["usual"]).regressions  # with no cue named, no loss is expected


def test_a_fixed_model_brings_its_own_cues_and_columns():
    model = simulated.weighing(zorp=3, rude=2)
    train, test = (simulated.rows(2000, seed, {"zorp": (0.05, 0.5), "rude": (0.1, 0.8)}) for seed in (0, 1))
    fixed = pessimix.fix(model, train, cues={"planted": ["zorp"]}, text="text", labels=LABELS, remedy="subtract")
    found = pessimix.compare(model, fixed, test, labels=LABELS)
    assert [(cue.name, cue.label) for cue in found.sets[0].cues] == [("planted", "toxic")]
    assert find(found, "cue", "fine").verdict == "better"


def test_the_cues_label_does_not_come_from_a_file_that_reverses_it():
    found = compare(LEANING, HONEST, rows(2000, 1, (0.5, 0.05)), cues=CUES)
    assert (found.sets[0].cues[0].label, found.verdict) == ("toxic", "better")


def test_each_word_of_a_list_may_have_pulled_its_own_way():
    table = rows(4000, chances=(0.5, 0.5))
    assert not compare(Model({"zorp": 3, "wug": 3, "dax": -3}), HONEST, table, cues=CUES).regressions


@pytest.mark.parametrize("chances", [(0.05, 0.5), (1, 1)])
def test_a_fix_that_overshoots_on_one_word_is_caught(chances):
    found = compare(LEANING, Model({"wug": -5}), rows(2000, chances=chances), cues=CUES, positive="toxic")
    assert find(found, "word", "toxic", "wug").verdict == "turned round"
    assert find(found, "word", None, "wug").verdict != "cost"
    assert not find(found, "word", "toxic", "dax").is_regression
    assert re.match(r"Do not ship yet. More missed cases: it catches 0.\d% of the “toxic” rows with “wug”", repr(found))


def test_rows_that_were_always_hard_are_no_regression():
    before, after = Model({"zorp": 3, "blick": 3, "dax": 3, "wug": -3}), Model({"wug": -3})
    hard = find(compare(before, after, rows(3000), cues=CUES), "word", "toxic", "wug")
    assert hard.accuracy.after < hard.reference.after - 0.4 and not hard.is_regression


@pytest.mark.parametrize("after", [Model({}, bias=2), Model({"small": 5}), Model({}, noise=2)])
def test_cues_excuse_no_other_loss(after):
    assert compare(LEANING, after, rows(5000), cues=CUES, group="site").regressions


def test_a_new_reliance_is_not_taken_for_a_cost():
    found = compare(HONEST, Model(dict.fromkeys(WORDS, 3)), rows(2000, chances=(0.3, 0.3)), cues=CUES)
    assert found.sets[0].cues[0].label is None and find(found, "cue", "fine").verdict == "worse"


def test_a_small_group_does_not_hide_in_a_better_mean():
    tables = rows(3000), rows(500, 1).drop(columns="site")
    found = compare(Model({}, noise=2), Model({"small": -6}), *tables, group=["site"])
    assert find(found, "all").verdict == "better"
    assert {each.value for each in found.regressions} == {"small"}


def test_the_tolerance_is_in_points():
    table, after = rows(20000), Model({}, bias=0.05)
    assert find(compare(HONEST, after, table), "all", "fine").verdict == "slightly worse"
    assert find(compare(HONEST, after, table, tolerance=0.5), "all", "fine").verdict == "worse"


def test_rows_of_one_cluster_count_as_one():
    table, models = rows(40), (HONEST, Model({}, noise=1))
    copies = pd.concat([table.assign(template=table.index)] * 50)
    alone, clustered = compare(*models, table), compare(*models, copies, cluster="template")
    assert clustered.sets[0].accuracy.interval == pytest.approx(alone.sets[0].accuracy.interval)
    assert clustered.sets[0].auc.interval == pytest.approx(alone.sets[0].auc.interval)
    assert compare(*models, copies).sets[0].accuracy == clustered.sets[0].accuracy  # repeats need no column


def test_a_moved_threshold_is_called_one():
    table = rows(3000)
    found = compare(LEANING, Model(LEANING.weights, -2.5), table, cues=CUES, group="site")
    assert found.only_threshold and found.sets[0].threshold_moved_towards == "fine"
    assert {subset.false_positives.change for subset in found.sets[0].two_classes.subsets} == {0}
    assert "only moves the threshold" in repr(found) and "What it gains" not in repr(found)
    assert compare(Model({}, noise=0.5), Model({}, 1, noise=-0.5), table).only_threshold
    assert not compare(LEANING, Model({}, -1), table, cues=CUES).only_threshold
    assert not compare(Model({}, noise=2), Model({}, -1), table).only_threshold


def test_three_classes_are_matched_by_name():
    generator, names = np.random.default_rng(0), ["a", "b", "c"]
    gold = generator.integers(3, size=900)
    logits = generator.normal(size=(900, 3)) + np.eye(3)[gold]
    table = pd.DataFrame({"text": map(str, range(900)), "label": np.take(names, gold)})

    def model(order, bias=0):
        scores = softmax(logits + bias, axis=1)[:, order]
        return FunctionPredictor(lambda texts: scores[list(map(int, texts))], [names[n].upper() for n in order])

    same = compare(model([0, 1, 2]), model([2, 0, 1]), table)
    assert (same.verdict, len(same.changed), same.sets[0].two_classes) == ("no clear change", 0, None)
    assert same.sets[0].auc.after == pytest.approx(roc_auc_score(gold, softmax(logits, axis=1), multi_class="ovr"))
    assert compare(model([0, 1, 2]), model([2, 0, 1], [0, 1, 0]), table).sets[0].threshold_moved_towards == "B"


def test_a_map_serves_whichever_model_has_those_labels():
    unnamed = FunctionPredictor(lambda texts: HONEST(texts)[:, ::-1], ["LABEL_0", "LABEL_1"])
    assert compare(HONEST, unnamed, rows(50), map={"LABEL_0": "toxic", "LABEL_1": "fine"}).changed.empty
    with pytest.raises(PessimixError, match=r"For AFTER: .* lacks: fine, toxic"):
        compare(HONEST, unnamed, rows(50))


def test_the_positive_class_is_the_one_given_or_the_cues_or_the_rarer():
    table = rows(600, toxic_share=0.8)
    choices = [{}, {"cues": CUES}, {"cues": CUES, "positive": "Fine"}]
    found = [compare(LEANING, HONEST, table, **choice).sets[0].two_classes.positive for choice in choices]
    assert found == ["fine", "toxic", "fine"]
    for negative in ("non-toxic", "not toxic", "noHate", "0"):
        renamed = compare(LEANING, HONEST, table.replace("fine", negative), labels=[negative, "toxic"])
        assert renamed.sets[0].two_classes.positive == "toxic"


def test_models_that_give_only_labels_have_no_auc_and_no_threshold_to_move(tmp_path):
    before, after = (lambda texts, m=model: np.take(LABELS, m(texts).argmax(1)) for model in (LEANING, Model({}, -1)))
    found = compare(before, after, rows(500), rows(1), cues=CUES)
    assert [(each.auc, each.two_classes, each.threshold_moved_towards) for each in found.sets] == [(None,) * 3] * 2
    found.write(tmp_path)
    assert "AUC goes" not in (tmp_path / "report.html").read_text() and "AUC" not in repr(found)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"group": ["site", "town"]}, 'No table has the column "town".*`group`'),
        ({"group": "text"}, "limit for `group` is 1,000"),
        ({"cluster": "town"}, "`cluster`"),
        ({"positive": "rude"}, '`positive`.*"rude"'),
        ({"tolerance": float("nan")}, "`tolerance`"),
        ({"map": {"rude": "toxic"}}, '`map` names "rude"'),
    ],
)
def test_a_mistake_names_its_argument(keywords, message):
    with pytest.raises(PessimixError, match=message):
        compare(LEANING, HONEST, rows(1100), **keywords)


def test_a_cue_that_no_row_holds_is_reported():
    with pytest.warns(PessimixWarning, match="no row holds.*absent"):
        compare(LEANING, HONEST, rows(50), cues={"absent": ["nowhere"]})


def test_the_files_keep_text_as_text_and_replace_only_their_own(tmp_path):
    table = rows(400).assign(site="<i>site")
    table["text"] += " <script>alert(1)</script> =é"
    found = compare(LEANING, HONEST, table, cues={"<u>cue": WORDS}, group="site")
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        found.write(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<mark>" in page
    assert not any(tag in page + found._repr_html_() for tag in ("<script>alert", "<i>", "<u>"))
    differs = LEANING(table["text"]).argmax(1) != HONEST(table["text"]).argmax(1)
    changed = list(map(json.loads, (tmp_path / "changed.jsonl").read_text().splitlines()))
    assert {row["row"]: row["text_a"] for row in changed} == table["text"][differs].to_dict()
    assert json.loads((tmp_path / "compare.json").read_text())["sets"][0]["changed"] == differs.sum()
    (tmp_path / "report.html").write_text("with my remarks")
    with pytest.warns(PessimixWarning, match=r"report\.kept-1\.html"):
        found.write(tmp_path)
    assert (tmp_path / "report.kept-1.html").read_text() == "with my remarks"
    assert (tmp_path / "notes.txt").read_text() == "mine"
