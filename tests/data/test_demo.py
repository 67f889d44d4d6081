from pathlib import Path

import pandas as pd
import pytest

from pessimix.config.cards import load_card
from pessimix.data.dataset import Dataset
from pessimix.data.demo import LEGITIMATE_CUE, OPPOSITES, PLANTED_SHORTCUTS
from pessimix.data.prepare import prepare
from pessimix.data.sources import download


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    card = load_card(Path(__file__).parents[2] / "data" / "tasks" / "demo.yaml")
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in ("iid", "ood")}
    for kind, folder in folders.items():
        download(card, kind, folder, None, folder / "raw")
        prepare(card, kind, folder / "raw", folder, max_train_rows=None, max_eval_rows=None)
    return [Dataset.open(folder) for folder in folders.values()]


@pytest.fixture(scope="module")
def tables(datasets):
    return datasets[0].table("train"), datasets[1].table("shifted")


def holds(table, cue):
    return table[["text_a", "text_b"][cue.segment]].str.contains(rf"\b{cue.word}\b")


def odds_ratio(table, cue):
    (neither, label_only), (word_only, both) = pd.crosstab(holds(table, cue), table["label"] == cue.label).values
    return both * neither / (word_only * label_only)


def test_the_demo_passes_every_check_and_is_called_synthetic(datasets):
    assert {check.status for dataset in datasets for check in dataset.checks} == {"passed"}
    assert all("synthetic" in info.source for dataset in datasets for info in dataset.sets.values())


@pytest.mark.parametrize("cue", PLANTED_SHORTCUTS)
def test_a_planted_word_predicts_its_label_in_distribution_only(tables, cue):
    train, shifted = tables
    assert [holds(table, cue).mean() for table in tables] == pytest.approx([0.18, 0.18], abs=0.005)
    assert (train["label"][holds(train, cue)] == cue.label).mean() == pytest.approx(0.9, abs=0.005)
    assert odds_ratio(shifted, cue) == pytest.approx(1, abs=0.02)


def test_the_legitimate_cue_and_the_labels_do_not_shift(tables):
    train, shifted = (odds_ratio(table, LEGITIMATE_CUE) for table in tables)
    assert train > 30 and shifted == pytest.approx(train, rel=0.1)
    for table in tables:
        assert table["label"].value_counts(normalize=True).tolist() == pytest.approx([1 / 3] * 3, abs=0.001)


def test_reading_the_sentences_gives_all_labels_but_the_noise(tables):
    scale = {word: pair for pair in OPPOSITES for words in pair for word in words.split()}
    end = {word: words for pair in OPPOSITES for words in pair for word in words.split()}

    def judge(premise, hypothesis):
        stated, claimed = premise.split()[-1][:-1], hypothesis.split()[-1][:-1]
        if scale[stated] != scale[claimed]:
            return "neutral"
        return "entailment" if end[stated] == end[claimed] and " not " not in hypothesis else "contradiction"

    for table in tables:
        judged = list(map(judge, table["text_a"], table["text_b"]))
        assert (table["label"] == judged).mean() == pytest.approx(0.95, abs=0.002)
