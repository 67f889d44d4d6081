"""`pessimix audit` end to end, on a tiny model that is trained here on the synthetic demo."""

import json

import pandas as pd
import pytest
import tiny
import torch
import typer
from typer.testing import CliRunner

import pessimix
from pessimix.cli import as_flag
from pessimix.commands.audit import audit
from pessimix.cues.words import words
from pessimix.data import demo
from pessimix.errors import SPELLING, PessimixError
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.manifest import Manifest
from pessimix.model.network import Network
from pessimix.model.rules import log_scores
from pessimix.model.tokens import tokenize
from pessimix.predictors.classifier import Classifier
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.opening import as_predictor

COLUMNS = ["premise", "hypothesis"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    train = pd.DataFrame(demo.generate(2000, 0, True))
    tokenizer = tiny.tokenizer(sorted(set(words(" ".join(train["premise"] + train["hypothesis"])))))
    rows, _ = tokenize(tokenizer, [train[column].tolist() for column in COLUMNS], 32)
    gold = torch.tensor(train["label"].map(demo.LABELS.index))
    network = Network(Encoder(tiny.transformer(vocab_size=len(tokenizer))), MixtureHead(16, 3, 2))
    optimizer = torch.optim.Adam(network.parameters(), 5e-3)
    for batch in torch.randint(len(gold), (150, 64)):
        optimizer.zero_grad()
        torch.nn.functional.nll_loss(log_scores(network(rows.take(batch.numpy())), "mixture"), gold[batch]).backward()
        optimizer.step()
    Classifier(network, tokenizer, Manifest(list(demo.LABELS), COLUMNS, 32, network.head.spec)).save_pretrained(
        folder / "model"
    )
    pd.DataFrame(demo.generate(1200, 1, True)).to_csv(folder / "iid.csv", index=False)
    ood = pd.DataFrame(demo.generate(1000, 2, False))
    ood.to_csv(folder / "ood.csv", index=False)
    merged = ood.replace({"neutral": "other", "contradiction": "other"})
    merged.set_axis(["a", "b", "y"], axis=1).to_csv(folder / "two.csv", index=False)
    ood[:0].to_csv(folder / "empty.csv", index=False)
    return folder


@pytest.fixture
def run(home, tmp_path, monkeypatch):
    monkeypatch.chdir(home)
    app = typer.Typer()
    app.command()(audit)

    def invoke(arguments):
        given = ["model", "--iid", "iid.csv", "--out", str(tmp_path), *f"--examples 30 --probed 10 {arguments}".split()]
        return CliRunner().invoke(app, given, catch_exceptions=False)

    spelling = SPELLING.set(as_flag)
    yield invoke
    SPELLING.reset(spelling)


def flagged(folder):
    patterns = json.loads((folder / "patterns.json").read_text("utf-8"))
    return {(" ".join(p["trigger"][1]), p["label"]) for p in patterns if p["shortcut"] and not p["trigger"][0]}


def test_the_planted_shortcuts_fail_the_build_and_a_rerun_repeats_no_work(run, tmp_path, monkeypatch):
    result = run("--ood ood.csv --fail-on shortcut")
    assert result.exit_code == 1
    assert "are shortcuts" in result.stdout
    assert flagged(tmp_path) >= {(cue.word, cue.label) for cue in demo.PLANTED_SHORTCUTS}
    assert demo.LEGITIMATE_CUE[1:] not in flagged(tmp_path)
    first = {path: path.read_bytes() for path in tmp_path.glob("*.*")}

    asked, predict = [], Network.predict
    monkeypatch.setattr(
        Network, "predict", lambda self, rows, *more: asked.append(len(rows)) or predict(self, rows, *more)
    )
    monkeypatch.setattr(NetworkPredictor, "probabilities_at", None)
    assert run("--ood ood.csv --fail-on shortcut --min-pull 1").exit_code == 0
    assert run("--ood ood.csv").exit_code == 0
    assert {path: path.read_bytes() for path in first} == first
    assert sum(asked) < 30  # the few rows that check the model


def test_one_map_serves_a_three_class_and_a_two_class_file(run, tmp_path):
    run("--ood two.csv --ood-text a --ood-text b --ood-label y --map neutral=other --map contradiction=other")
    assert ("clearly", "entailment") in flagged(tmp_path)


@pytest.mark.parametrize("rule", ["mixture", "argmin"])
def test_the_predictor_answers_as_the_saved_model_does(home, rule):
    pair = ("The cup was hot.", "The cup was not hot.")
    predictor = as_predictor(home / "model", rule)
    rows, _ = tokenize(predictor.tokenizer, [[text] for text in pair], 32)
    expected = list(Classifier.from_pretrained(home / "model").predict([pair], rule)[0]["scores"].values())
    found = predictor.probabilities_at(rows, predictor.network.encoder.word_embeddings(rows))
    assert found[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--label y", 'no column "y".*--label'),
        ("--ood two.csv", 'no column "premise".*--ood-text'),
        ("--text premise", "reads 2 text"),
        ("--ood empty.csv", "no rows"),
        ("--fail-on shortcut", "--ood"),
        ("--rule best", "no rule"),
        ("--reduction bisect", "reference or poster"),
        ("--examples -1", "at least 0"),
        ("--false-discovery-rate 5", "from 0 to 0.5"),
        ("--map maybe=other", "the model's labels are"),
        ("--ood two.csv --ood-text a --ood-text b --ood-label y", "lacks: other.*--map"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, tmp_path, arguments, message):
    with pytest.raises(PessimixError, match=message):
        run(arguments)
    assert not list(tmp_path.iterdir())


def test_an_edited_cues_file_outlives_the_audit_that_reads_it(run, tmp_path):
    quick, cues = "--examples 0 --probe-rows 0", tmp_path / "cues.yaml"
    run(quick)
    cues.write_text(edited := cues.read_text() + "mine: [clearly]  # a hunch\n")
    with pytest.warns(pessimix.PessimixWarning, match="The new one is cues.new.yaml"):
        run(f"{quick} --cues {cues}")
    assert cues.read_text() == edited
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'href="cues.new.yaml"' in page and 'href="cues.yaml"' not in page
    assert [cue["name"] for cue in json.loads((tmp_path / "cues.json").read_text())] == ["mine"]


@pytest.fixture
def few(home):
    return pd.read_csv(home / "iid.csv")[:30]


@pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
def test_a_text_that_was_searched_tests_nothing_and_nor_do_its_repeats(home, few):
    copies = pd.concat([few.assign(premise=few["premise"] + f" {number}") for number in range(3)])
    found = pessimix.audit(home / "model", iid=copies, ood=few, probe_rows=0).summary
    assert (found.examples, found.iid.rows, found.ood.rows) == (15, 45, 15)
    found = pessimix.audit(home / "model", iid=copies, search=few[:4], probe_rows=0).summary
    assert (found.examples, found.iid.rows) == (4, 78)
    with pytest.raises(PessimixError, match="none is left"):
        pessimix.audit(home / "model", iid=copies, search=few)


@pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
def test_another_model_is_shown_beside_each_rule(home, few):
    labels = list(demo.LABELS)
    beside = {"erm": lambda pairs: ["neutral"] * len(pairs)}
    found = pessimix.audit(home / "model", iid=few, examples=0, probe_rows=0, beside=beside, labels=labels, min_rows=5)
    assert list(found.summary.iid.accuracy) == ["mixture", "uniform", "argmin", "erm"]
    assert found.summary.iid.accuracy["erm"] == (few["label"] == "neutral").mean()
    assert (found.summary.tests, found.summary.mining.min_rows) == (["counter-examples"], 5)


@pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
def test_a_cue_past_the_maximum_length_is_not_held(home, few):
    padded = few["hypothesis"].where(few.index < 10, few["hypothesis"] + " the" * 40) + " unicorn"
    found = pessimix.audit(
        home / "model", iid=few.assign(hypothesis=padded), cues=["unicorn"], examples=0, probe_rows=0
    )
    assert found.cues[0].iid.rows == 10
