from pathlib import Path

import pytest

from pessimix.config.cards import load_card
from pessimix.errors import PessimixError

BASE = "text: text\nlabels: [a, b]\n"
TRAIN = "train: {file: t.csv}\n"
TASKS = Path(__file__).parents[2] / "data" / "tasks"


def test_labels_stay_as_written(card_of):
    card = card_of("text: [text]\nlabels: [yes, no, 1, null, 007, 1.10]\nfavoured_label: no\ndev:\n" + TRAIN)
    assert card.labels == ["yes", "no", "1", "null", "007", "1.10"]
    assert (card.favoured_label, card.dev, card.ood) == ("no", None, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected keys and values"),
        ("text: [a", "not valid YAML"),
        (BASE, "train: Field required"),
        (BASE + TRAIN + TRAIN, 'the key "train" comes twice'),
        (BASE + TRAIN + "lables: x", "lables: unknown key"),
        (BASE + "train: {file: t.csv, colums: {}}", "train.colums: unknown key"),
        (BASE + "train: {file: t.csv, hub: 'a:b'}", "exactly one of file, hub"),
        (BASE + "train: {hub: glue}", "expected NAME:SPLIT"),
        (BASE + "train: {hub: 'glue[:10]'}", "expected NAME:SPLIT"),
        (BASE + "train: {file: t.csv, drop_empty: true, drop_empty_texts: false}", "Keep one"),
        (BASE + "train: {url: 'file:///t.csv'}", "train.url"),
        (BASE + "train: {use: x, sources: {y: {file: t.csv}}}", 'use names "x"'),
        (BASE + "train: {file: t.csv, columns: {body: x}}", 'columns names "body"'),
        (BASE + "train: {file: t.csv, label_names: {0: c}}", 'label_names names "c"'),
        (BASE + TRAIN + "favoured_label: c", 'favoured_label names "c"'),
        (BASE + TRAIN + "ood: {../x: {file: o.csv}}", "lower-case letters"),
        (BASE + TRAIN + "ood: {dev: {file: o.csv}}", "name of a split"),
        (BASE + TRAIN + "ood: {x: {file: o.csv, labels: [a, z]}}", 'labels to "z"'),
        (BASE + TRAIN + "ood: {x: {file: o.csv, label_map: {c: a}}}", 'label_map names "c"'),
        (BASE + TRAIN + "ood: {x: {file: o.csv, groups: [label]}}", "comes twice"),
        ("text: [a, b, c]\nlabels: [a, b]\n" + TRAIN, "text: .*at most 2"),
        ("text: t\nlabels: [a]\n" + TRAIN, "labels: .*at least 2"),
        ("text: t\nlabels: [a, A]\n" + TRAIN, "comes twice"),
        (f"text: t\nlabels: {list(range(201))}\n" + TRAIN, "labels: .*at most 200"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_mistake_is_named(card_of, text, message):
    with pytest.raises(PessimixError, match=message):
        card_of(text)


@pytest.mark.parametrize("address", ["a/b:train[:1000]", "a:c:train[10%:20%]+test[:5]", "a:train"])
def test_a_hub_split_may_be_a_slice(card_of, address):
    assert card_of(BASE + f"train: {{hub: '{address}'}}").train.sources["default"].hub == address


@pytest.mark.parametrize(
    ("line", "drops"), [("drop_empty: true", True), ("drop_empty_texts: true", True), ("drop_empty_texts:", False)]
)
def test_empty_texts_are_dropped_under_either_key(card_of, line, drops):
    assert card_of(BASE + f"train:\n  file: t.csv\n  {line}").train.sources["default"].drop_empty is drops


@pytest.mark.parametrize("task", ["mnli", "qqp", "fever", "sentiment"])
def test_a_real_task_downloads_by_default_and_also_runs_offline(task):
    card = load_card(TASKS / f"{task}.yaml")
    assert card.credit and card.ood and all(ood.credit and ood.title for ood in card.ood.values())
    for split in [*card.splits.values(), *card.ood.values()]:
        sources = list(split.sources.values())
        assert sources[0].is_download and any(source.offline for source in sources)
