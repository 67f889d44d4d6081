"""Columns and the other newer cues in an audit, and what a model stands to lose with each. Rows are synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from simulated import LABELS, answered, rows, weighing
from sklearn.metrics import balanced_accuracy_score

import pessimix
from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
SOURCE = {"source": {"column": "source"}}
GATE = ["--predictions=answer", "--text=text", "--label=label", "--fail-on=reliance", "--scan-rows=0"]
LINKED, EVEN, REVERSED = (0.1, 0.9), (0.5, 0.5), (0.9, 0.1)
MODEL = weighing(fair=2, forum=1.5, mail=-1.5)


def drawn(count, seed, chances):
    """`chances` are those of the source "forum", in a fine row and in a toxic one. The text shows the source."""
    table = rows(count, seed, {"fair": (0.05, 0.6), "forum": chances})
    is_forum = table["text"].str.contains("forum")
    table = table.assign(text=table["text"] + np.where(is_forum, " post", " mail"))
    return answered(table.assign(source=np.where(is_forum, "forum", "mail")), MODEL)


def audit(table, cues=SOURCE, **options):
    return pessimix.audit(predictions="answer", iid=table, text="text", cues=cues, **{"scan_rows": 0} | options)


def score(table):
    return balanced_accuracy_score(table["label"], table["answer"])


def answers(cells, seed=0):
    """`cells` gives each source and label its rows, and the share of them that are answered rightly."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame([(*key, right) for key, (count, right) in cells.items() for _ in range(count)])
    table.columns = ["source", "label", "right"]
    other = table["label"].map(lambda label: LABELS[label == LABELS[0]])
    answer = table["label"].where(generator.random(len(table)) < table.pop("right"), other)
    return table.assign(answer=answer, text=[f"row{number}" for number in range(len(table))])


@pytest.fixture(scope="module")
def table():
    return drawn(3000, 0, LINKED)


@pytest.fixture(scope="module")
def found(table):
    return audit(table)


def test_the_scores_are_those_of_rows_that_are_really_drawn_so(table, found):
    stakes = found.cues[0].stakes
    assert stakes.as_is.score == pytest.approx(score(table))
    for estimate, chances in [(stakes.unlinked, EVEN), (stakes.reversed, REVERSED)]:
        real = score(drawn(10_000, 1, chances))
        assert estimate.interval[0] < real < estimate.interval[1] < estimate.interval[0] + 0.13
    assert stakes.as_is.score - 0.1 > stakes.unlinked.score > stakes.reversed.score + 0.1
    recalls = table.assign(right=table["answer"] == table["label"]).groupby(["source", "label"])["right"].mean()
    source, label = recalls.idxmin()
    assert (stakes.worst.value, stakes.worst.label) == (f"with source “{source}”", label)
    assert stakes.worst.recall == pytest.approx(recalls.min())


def test_a_rare_class_keeps_its_share_when_the_link_goes():
    cells = {("a", "toxic"): (300, 1), ("b", "toxic"): (100, 0), ("a", "fine"): (900, 0), ("b", "fine"): (2700, 1)}
    stakes = audit(answers(cells)).cues[0].stakes
    # With 1,200 rows of a and 400 toxic of 4,000, the odds ratio of 9 becomes a ninth when 20.1 rows are both.
    both = max(np.roots([8, 9 * 2400 + 1600, -1200 * 400]))
    expected = 0.75, 0.5, (both / 400 + (2400 + both) / 3600) / 2
    assert (stakes.as_is.score, stakes.unlinked.score, stakes.reversed.score) == pytest.approx(expected, abs=1e-4)


def test_the_figures_reach_the_console_the_files_and_the_frame(run, table, found, tmp_path):
    table.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "mine.yaml").write_text("source: {column: source}")
    done = run("audit", *GATE, "--iid", tmp_path / "rows.csv", "--cues", tmp_path / "mine.yaml", "--out", tmp_path)
    stakes = found.cues[0].stakes
    assert done.status == 1 and f"{stakes.unlinked.score:.0%}" in stakes.meaning and stakes.meaning in done.out
    assert "if the link with the label stopped holding" in (tmp_path / "report.html").read_text()
    assert json.loads((tmp_path / "cues.json").read_text())[0]["stakes"]["reversed"]["score"] == stakes.reversed.score
    assert pessimix.Audit.read(tmp_path).cues[0].stakes == stakes
    assert found.to_frame().set_index("cue")["unlinked"]["source"] == stakes.unlinked.score


def test_rows_with_an_empty_cell_say_what_they_cannot_show():
    cells = {("a", "toxic"): (400, 0.9), ("a", "fine"): (100, 0.4), ("b", "fine"): (400, 0.95)}
    (cue,) = audit(answers(cells)).cues
    assert cue.relied_on and (cue.stakes.unlinked.score, cue.stakes.reversed.score) == (None, None)
    assert "cannot show" in cue.stakes.meaning and "no “toxic” rows with source “b”" in cue.stakes.meaning
    assert np.ptp(cue.stakes.unlinked.interval) > 4 / 9 / 2  # the weight of that cell


def test_a_small_cell_that_is_all_wrong_is_the_worst():
    cells = {("a", "toxic"): (300, 1), ("b", "toxic"): (130, 0.7), ("a", "fine"): (7, 0), ("b", "fine"): (400, 0.9)}
    worst = audit(answers(cells)).cues[0].stakes.worst
    assert (worst.label, worst.rows, worst.recall) == ("fine", 7, 0)


def test_a_column_that_is_the_label_is_neither_convicted_nor_cleared(table):
    (cue,) = audit(table.assign(source=table["label"])).cues
    assert (cue.verdict, cue.cleared, cue.stakes.unlinked.score) == ("undecided", False, None)


def test_even_rows_show_reliance_but_not_what_the_link_was_worth():
    (cue,) = audit(drawn(600, 2, EVEN)).cues
    assert cue.relied_on and (cue.values, cue.label) in [(["forum"], "toxic"), (["mail"], "fine")]
    assert cue.stakes.reversed is None and "no clear link" in cue.stakes.meaning


def test_repeats_do_not_narrow_the_intervals(table):
    once, tenfold = (audit(pd.concat([table[:400]] * times)).cues[0].stakes.unlinked for times in (1, 10))
    assert tenfold.score == pytest.approx(once.score)
    assert np.ptp(tenfold.interval) == pytest.approx(np.ptp(once.interval), rel=0.15)


@pytest.mark.parametrize("sources", [2, 30])
@pytest.mark.parametrize("harder", [0, 0.25])
def test_a_source_that_the_model_ignores_is_rarely_flagged_even_if_it_is_harder(sources, harder):
    counts = np.array([[400, 100], [100, 400]]) * 2 // sources
    cells = {
        (f"s{source}", label): (counts[source % 2, number], 0.9 - harder * (source % 2))
        for source in range(sources)
        for number, label in enumerate(LABELS)
    }
    assert sum(audit(answers(cells, seed)).cues[0].relied_on for seed in range(10)) <= 1


def test_many_small_sources_are_tested_together():
    cells = {}
    for source in range(60):
        cells |= {(f"s{source}", LABELS[source % 2]): (14, 0.95), (f"s{source}", LABELS[1 - source % 2]): (2, 0.5)}
    del cells["s0", "toxic"]
    (cue,) = audit(answers(cells)).cues
    assert cue.relied_on and len(cue.values) == 30
    assert cue.stakes.unlinked.score == pytest.approx((0.95 + 0.5) / 2, abs=0.05)


def test_a_column_whose_link_breaks_is_written_ready_for_a_fix(table, tmp_path):
    ood = drawn(1000, 3, EVEN)
    ood.loc[:30, "source"] = "only here"
    audit(table, ood=ood).write(tmp_path)
    cues = named_cues(tmp_path / "cues.yaml", ["text"], Texts([table["text"]], {"source": table["source"].tolist()}))
    assert {name: cue.needed_column for name, cue in cues.items()} == {"source": "source"}
    assert audit(table, ood=drawn(1000, 3, LINKED)).cues[0].verdict == "relied on"


def test_an_ood_file_without_the_column_leaves_the_other_file_to_test_it(table, found):
    with pytest.warns(pessimix.PessimixWarning, match='not tested on the ood table, which has no column "source"'):
        (cue,) = audit(table, ood=drawn(500, 3, EVEN).drop(columns="source")).cues
    assert (cue.verdict, cue.reliance, cue.stakes) == ("relied on", found.cues[0].reliance, found.cues[0].stakes)


@pytest.mark.parametrize(
    ("cells", "reason"), [(None, "has no column"), ("mail", "one value"), ([f"u{n}x" for n in range(200)], "no value")]
)
def test_a_column_that_sorts_no_rows_is_named_and_passes_no_gate(run, table, tmp_path, cells, reason):
    changed = table[:200].drop(columns="source") if cells is None else table[:200].assign(source=cells)
    changed.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "mine.yaml").write_text("source: {column: source}")
    done = run("audit", *GATE, "--iid", tmp_path / "rows.csv", "--cues", tmp_path / "mine.yaml", "--out", tmp_path)
    assert done.status == 2 and reason in done.out and "cannot guard source" in done.err


def test_patterns_and_prefixes_are_probed_and_written(tmp_path):
    table = rows(600, 0, {"http://x.org/7": (0, 0.4), "refugees": (0, 0.3), "mailto:me": (0.3, 0.3)})
    cues = {"links": {"pattern": r"http://\S+"}, "stem": {"prefixes": ["refug"]}, "idle": {"pattern": r"mailto:\w+"}}

    def model(texts):
        toxic = np.array([0.1 + 0.4 * ("http" in text) + 0.3 * ("refugees" in text) for text in texts])
        return np.column_stack([1 - toxic, toxic])

    found = pessimix.audit(model, iid=table, text="text", labels=LABELS, cues=cues, probed=0, scan_rows=0)
    effects = [cue.probes[kind].change for cue in found.cues for kind in ("insert", "delete")]
    assert effects == pytest.approx([0.4, 0.4, 0.3, 0.3, 0, 0])
    assert [cue.relied_on for cue in found.cues] == [True, True, False]
    found.write(tmp_path)
    lines = [line[2:] for line in (tmp_path / "cues.yaml").read_text().splitlines() if line.startswith('# "')]
    (tmp_path / "mine.yaml").write_text("\n".join(lines))
    again = named_cues(tmp_path / "mine.yaml", ["text"], Texts([table["text"].tolist()]))
    assert again == {cue.name: cue.cue for cue in found.cues[:2]}


def test_the_rows_that_a_cue_by_examples_took_are_shown(table, encoder_folder, tmp_path):
    table = table[:200].set_axis(range(1000, 1200))
    like, unlike = (table["text"][table["source"] == source][:10].tolist() for source in ("forum", "mail"))
    found = audit(table, {"chat": {"like": like, "unlike": unlike, "encoder": str(encoder_folder)}})
    found.write(tmp_path)
    taken = table.loc[found.taken["chat"], "text"]
    tested = found.cues[0]  # which is about the side that pulls the model
    assert 0 < len(taken) == (200 - tested.iid.rows if "without" in tested.values else tested.iid.rows) < 200
    assert json.loads((tmp_path / "taken.json").read_text()) == {"chat": taken.index.tolist()}
    shown = {"".join(piece[0] for piece in it.segments[0]): it.value for it in found.cues[0].examples if it.value}
    assert len(shown) == 12 and all((" with " in value) == (text in set(taken)) for text, value in shown.items())
    assert f"Some of the {len(taken)} rows with " in (tmp_path / "report.html").read_text()
