"""The scan, on synthetic tables in which what gives the label away is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, mutual_info_score

import pessimix
from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.tables import labelled_table
from pessimix.scanning.fairness import PENALTY, left_out_predictions
from pessimix.scanning.finders.columns import telling_column
from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample
from pessimix.scanning.search import search, suspects_in
from pessimix.scanning.suspects import Scanned

LABELS = ["bad", "good"]
FILLER = [f"filler{number}" for number in range(200)]
MEANT = [[f"{label}ish{number}" for number in range(15)] for label in LABELS]
OF_SOURCE = {source: [f"{source}word{number}" for number in range(25)] for source in ("forum", "shop")}
HEADER = "Sent via relay gateway node seven from the archive desk"


def rows(count=600, seed=0, agreement=None, meant=2):
    """Each row has some words that mean its label and, given an `agreement`, some of a source that goes with it."""
    generator = np.random.default_rng(seed)
    gold = generator.integers(2, size=count)
    words = [[*generator.choice(FILLER, 8), *generator.choice(MEANT[label], meant)] for label in gold]
    table = pd.DataFrame({"label": np.array(LABELS)[gold]})
    if agreement:
        table["source"] = np.array(list(OF_SOURCE))[gold ^ (generator.random(count) > agreement)]
        words = [[*own, *generator.choice(OF_SOURCE[at], 5)] for own, at in zip(words, table["source"], strict=True)]
    return table.assign(text=[" ".join(generator.permutation(own)) for own in words])


def planted(table, addition, label="bad", share=1.0):
    chosen = (table["label"] == label) & (np.random.default_rng(len(addition)).random(len(table)) < share)
    return table.assign(text=table["text"].mask(chosen, addition + table["text"]))


def meaning(words):
    """Synthetic: words that mean one label are alike, and so are the names of groups."""

    def vector(word):
        family = "group" if word in ("muslims", "jews", "women") else word.partition("ish")[0]
        shared, own = (np.random.default_rng(list(key.encode())).normal(size=64) for key in (family, f"own {word}"))
        return (3 * shared + own) / np.linalg.norm(3 * shared + own)

    return np.array(list(map(vector, words)))


def arguments(table, text=("text",)):
    others = {name: table[name].tolist() for name in table if name not in (*text, "label")}
    gold = table["label"].map(LABELS.index).to_numpy()
    return Texts([table[name].tolist() for name in text], others), gold, LABELS, text


def searched(table, text=("text",)):
    texts, gold, *names = arguments(table, text)
    return search(Sample.of(texts, gold, *names, meaning), texts, gold)


def test_a_cluster_of_words_that_mean_the_label_is_no_suspect_though_it_varies_within_labels():
    table = rows(agreement=0.85, meant=0).drop(columns="source")
    table["text"] = table["text"].str.replace("forumword", "badish").str.replace("shopword", "goodish")
    assert searched(table)[0] == []


def test_a_column_that_the_text_reveals_comes_first_and_its_symptoms_are_folded():
    table = rows(agreement=0.85)
    (suspect,), fair, _ = searched(table)
    assert (suspect.name, suspect.kind, suspect.repairable) == ("source", "column", "yes")
    assert suspect.alone == pytest.approx(0.85, abs=0.05)
    assert suspect.counts == pd.crosstab(table["source"], table["label"]).to_dict("index")
    own = "forum" if suspect.label == "bad" else "shop"
    assert suspect.words and set(suspect.words) <= set(OF_SOURCE[own])
    assert [set(each.words) <= set(MEANT[number]) for number, each in enumerate(fair)] == [True, True]


def test_of_two_columns_that_say_the_same_the_simpler_leads():
    table = rows(agreement=0.85)
    table.insert(0, "round", np.where(table["source"] == "shop", table.index % 2, ""))
    (suspect,) = suspects_in(*arguments(table))
    assert (suspect.name, suspect.symptoms[0]) == ("source", "round")


def test_a_source_with_no_column_is_found_and_sorts_new_rows_that_go_against_it():
    suspect = searched(rows(agreement=0.85).drop(columns="source"))[0][0]
    even = rows(seed=1, agreement=0.5)
    held = suspect.cue.values(Texts([even["text"].tolist()]))
    assert suspect.kind in ("style", "topic")
    assert np.mean(held == (even["source"] == ("forum" if suspect.label == "bad" else "shop"))) > 0.95


@pytest.mark.parametrize("table", [rows(agreement=0.5), rows(meant=6)], ids=["even source", "the label's own cluster"])
def test_a_sound_table_has_no_suspect(table):
    assert searched(table)[0] == []


def test_shuffled_labels_give_no_suspect_even_where_every_text_is_repeated():
    table, alarms = rows(200, agreement=0.9), 0
    for seed in range(6):
        shuffled = table.assign(label=np.random.default_rng(seed).permutation(table["label"]))
        alarms += bool(searched(pd.concat([shuffled] * 4))[0])
    assert alarms <= 1


def test_columns_that_are_no_suspects_are_named_with_the_reason():
    table = rows().sort_values("label")
    is_good, generator = (table["label"] == "good").to_numpy(), np.random.default_rng(1)
    table = table.assign(
        id=range(len(table)),
        key=[f"k{number}" for number in range(len(table))],
        code=is_good.astype(int),
        stars=1 + 3 * is_good + generator.integers(2, size=len(table)),
        split="train",
        rater=np.where(is_good ^ (generator.random(len(table)) < 0.2), "first", "second"),
    )
    suspects, _, set_aside = searched(table)
    expected = {"id": "an id", "key": "an id", "code": "restates", "stars": "restates", "split": "same value"}
    expected["rater"] = "does not reveal"
    assert suspects == []
    assert [each.column for each in set_aside if expected[each.column] in each.reason] == list(expected)


def test_sources_that_each_have_one_label_cannot_be_repaired():
    table = rows()
    table["site"] = table["label"].str[0] + (table.index % 3).astype(str)
    suspect = searched(table)[0][0]
    assert (suspect.name, suspect.repairable, suspect.alone) == ("site", "no", 1)
    assert "Collect" in suspect.repair


@pytest.mark.parametrize("share", [1.0, 0.3])
def test_a_header_is_one_suspect_that_can_be_removed_whole_with_no_encoder(share):
    clean = rows()
    table = planted(clean, f"{HEADER} ", share=share)
    (suspect,) = suspects_in(*arguments(table))
    assert (suspect.kind, suspect.label, suspect.words) == ("words", "bad", HEADER.lower().split())
    assert [suspect.cue.removed_from((text,))[0] for text in table["text"]] == clean["text"].tolist()
    assert suspect.examples[0].segments[0][0] == (HEADER, True)


def test_an_unexplained_word_is_a_suspect_and_the_names_of_groups_are_one():
    table = planted(rows(1000), "granite ", "good", 0.2)
    for name in ("muslims", "jews", "women"):
        table.loc[table.query("label == 'bad'").sample(70, random_state=len(name)).index, "text"] += f" {name}"
    found = {(each.label, *sorted(each.words)) for each in searched(table)[0] if each.kind == "words"}
    assert found == {("good", "granite"), ("bad", "jews", "muslims", "women")}


@pytest.mark.parametrize(("addition", "name"), [("so\n", "line breaks"), ("so , ", "spaces before punctuation")])
def test_a_format_is_named(addition, name):
    first = suspects_in(*arguments(planted(rows(), addition, share=0.6)))[0]
    assert (first.name, first.kind, first.label) == (name, "format", "bad")
    assert first.alone == pytest.approx(0.8, abs=0.05)


def test_a_format_whose_links_cancel_out_over_the_sources_is_named_with_one_of_them():
    table = rows(agreement=0.5)
    table.loc[(table["source"] == "forum") == (table["label"] == "bad"), "text"] += "\nso"
    (suspect,) = suspects_in(*arguments(table))
    assert suspect.name == "line breaks"
    assert f"source “{'forum' if suspect.label == 'bad' else 'shop'}”" in suspect.sentence


def test_the_text_of_a_pair_that_predicts_alone_is_named_and_so_is_overlap():
    table = rows(meant=1).assign(evidence=rows(seed=1, meant=0)["text"]).rename(columns={"text": "claim"})
    first = suspects_in(*arguments(table, ("evidence", "claim")))[0]
    assert (first.name, first.kind) == ("claim alone", "part")
    table = rows(meant=0).assign(other=rows(seed=1, meant=0)["text"])
    table["other"] = table["other"].mask(table["label"] == "good", table["text"].str.split().str[::-1].str.join(" "))
    assert [each.name for each in suspects_in(*arguments(table, ("text", "other")))] == ["overlap"]


def test_alone_is_measured_on_the_rows_that_were_not_searched():
    texts, gold, *names = arguments(planted(rows(), "so\n", share=0.5))
    sample = Sample.of(texts, gold, *names)
    guesses = np.array(["\n" not in text for text in sample.texts.segments[0]])
    expected = balanced_accuracy_score(sample.gold[~sample.finding], guesses[~sample.finding])
    assert search(sample, texts, gold)[0][0].alone == pytest.approx(expected, abs=1e-4)


def test_a_class_of_one_row_is_not_the_guess_for_its_value():
    texts, gold, labels, columns = arguments(rows(agreement=0.9))
    gold = np.append(2, gold[1:])
    assert suspects_in(texts, gold, [*labels, "rare"], columns)[0].alone > 0.8


def test_the_statistics_agree_with_the_libraries():
    generator = np.random.default_rng(0)
    has_label = np.arange(200) < 100
    held = generator.random(200) < 0.2 + 0.2 * has_label
    link = Link.of(held, has_label)
    assert link.p_value == pytest.approx(fisher_exact(pd.crosstab(held, has_label), "greater").pvalue)
    assert link.bits == pytest.approx(mutual_info_score(held, has_label) / np.log(2))

    vectors, targets, weights = generator.normal(size=(30, 4)), generator.normal(size=(30, 2)), generator.random(30)
    features = np.hstack([vectors, np.ones((30, 1))])
    without_first = Ridge(PENALTY, fit_intercept=False).fit(features[1:], targets[1:], weights[1:])
    predicted = left_out_predictions(vectors, targets, weights[:, None])
    assert predicted[0] == pytest.approx(without_first.predict(features[:1])[0])


def test_the_line_for_training_names_only_a_column_that_predicts():
    def line(table):
        return telling_column(labelled_table(table, ["text"], "label", "The table"))

    assert '"source" alone predicts the label' in line(rows(agreement=0.9))
    assert line(rows(agreement=0.5).assign(copy=lambda table: table["label"], id=range(600))) is None
    assert line(rows(3, agreement=0.9)) is None


@pytest.mark.parametrize("texts", [["same"] * 300, [""] * 300, [f"{number}" for number in range(300)]])
def test_rows_with_nothing_to_read_give_no_suspect(texts):
    assert suspects_in(*arguments(rows(300).assign(text=texts))) == []


def test_what_a_scan_writes_reads_back_as_the_same_cues(encoder_folder, tmp_path):
    table = planted(planted(rows(agreement=0.85), f"{HEADER} ", share=0.1), "so\n", "good", 0.3)
    found = pessimix.scan(table, text="text", label="label", ignore="Source", encoder=encoder_folder)
    found.write(tmp_path)
    texts = Texts([table["text"].tolist()])
    from_file = named_cues(tmp_path / "cues.yaml", ["text"], texts)
    assert {"words", "format"} <= {each.kind for each in found.suspects}
    assert list(from_file) == list(named_cues(found.suspects, ["text"], texts)) == found.to_frame()["name"].tolist()
    for suspect, stored in zip(found.suspects, Scanned.load(tmp_path).suspects, strict=True):
        assert suspect.cue.values(texts).tolist() == from_file[suspect.name].values(texts).tolist()
        assert suspect.cue.values(texts).tolist() == stored.cue.values(texts).tolist()
    assert json.loads((tmp_path / "suspects.json").read_text())["set_aside"][0]["column"] == "source"
    assert found.suspects[0].sentence in repr(found)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (rows(20), {}, "needs at least 40"),
        (rows(20).head(0), {}, "no rows"),
        (rows(100).assign(label="good"), {}, "only the label"),
        (rows(100).assign(label=["", *LABELS * 49, "good"]), {}, "row 0, has no label"),
        (rows(100), {"ignore": ["sorce"]}, 'names "sorce"'),
    ],
)
def test_a_mistake_is_refused_before_the_encoder_is_opened(table, options, message):
    with pytest.raises(pessimix.PessimixError, match=message):
        pessimix.scan(table, text="text", label="label", encoder="no/such-model", **options)
