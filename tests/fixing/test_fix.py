"""`fix` end to end, on tiny models of synthetic reviews with a planted word."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import pessimix
from pessimix.api.monitor import ProgressMonitor
from pessimix.model.encoder import Encoder
from pessimix.model.network import with_frozen_states
from pessimix.model.tokens import tokenize
from pessimix.training.methods.registry import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
CUES = {"pet": ["cat"]}


def reviews(count, seed, planted_precision=0.93):
    """ "good" or "bad" gives the label for 85% of the rows, and "cat" stands in half of the rows."""
    generator = np.random.default_rng(seed)
    positive = generator.random(count) < 0.5
    says_good, has_cat = (positive == (generator.random(count) < share) for share in (0.85, planted_precision))
    texts = [
        " ".join(
            generator.permutation(
                ["good" if good else "bad", *["cat"] * int(cat), *fillers[: generator.integers(4, 9)]]
            )
        )
        for good, cat, fillers in zip(
            says_good, has_cat, generator.choice(["the", "a", "film", "is", "was", "very"], (count, 8)), strict=True
        )
    ]
    return pd.DataFrame({"review": texts, "stars": np.where(positive, "high", "low")})


TRAIN, IID, SHIFTED, FRESH = reviews(900, 0), reviews(600, 1), reviews(600, 2, 0.5), reviews(600, 3, 0.5)
LOOSER = reviews(900, 4, 0.65)  # the tiny model is too unsure of itself for the whole of the link to be subtracted


def accuracy(model, table=FRESH, rule=None):
    return np.mean([answer["label"] for answer in model.predict(table, rule)] == table["stars"])


@pytest.fixture(scope="module")
def model(encoder_folder):
    settings = {"encoder": encoder_folder, "lr": 0.005, "epochs": 3, "batch_size": 16, "experts": 2, "seed": 1}
    return pessimix.train(TRAIN, text="review", label="stars", **settings)


@pytest.fixture(scope="module")
def fixed(model):
    return pessimix.fix(model, TRAIN, cues=CUES)


def test_audit_fix_and_compare_give_the_same_model_from_python_and_in_three_commands(run, model, tmp_path, monkeypatch):
    before = model.predict_proba(FRESH)
    found = pessimix.audit(model, iid=IID, ood=SHIFTED, examples=10, probed=4)
    fixed = pessimix.fix(model, TRAIN, cues=found.shortcuts)
    proof = pessimix.compare(model, fixed, FRESH)

    assert "cat" in [finding.cue.short_name() for finding in found.shortcuts]
    assert accuracy(fixed) > accuracy(model) + 0.1
    assert f"all 600 rows goes from {accuracy(model):.0%} to {accuracy(fixed):.0%}" in repr(proof)
    assert (model.predict_proba(FRESH) == before).all()

    monkeypatch.chdir(tmp_path)
    model.save_pretrained("model")
    for name, table in {"train": TRAIN, "iid": IID, "shifted": SHIFTED, "fresh": FRESH}.items():
        table.to_csv(f"{name}.csv")
    commands = """
        audit model --iid iid.csv --ood shifted.csv --examples 10 --probed 4 --out audit
        fix model train.csv --cues audit/cues.yaml --out fixed
        compare model fixed fresh.csv --fail-on-regression --out proof
    """
    results = [run(*command.split()) for command in commands.strip().splitlines()]
    assert [result.status for result in results] == [0, 0, 0]
    assert 'reliance on "cat" is gone' in results[1].out
    np.testing.assert_allclose(pessimix.load("fixed").predict_proba(FRESH), fixed.predict_proba(FRESH), atol=1e-6)
    assert "cat: “cat”. In every epoch its words were deleted" in (tmp_path / "fixed/README.md").read_text()


def test_the_fix_holds_under_every_rule_and_keeps_the_method_and_head(model, fixed):
    assert (fixed.manifest.head, fixed.manifest.training["params"]) == (
        model.manifest.head,
        model.manifest.training["params"],
    )
    by_rule = {rule: accuracy(fixed, rule=rule) for rule in ("mixture", "uniform", "argmin")}
    assert min(by_rule.values()) > accuracy(model) + 0.05, by_rule


def test_the_record_gives_the_cost_and_the_choice(fixed):
    record = fixed.manifest.training["fix"]
    (before, after), (neutral_before, neutral_after) = record["accuracy"].values()
    assert before - after > 0.03 and neutral_after > neutral_before
    assert (record["remedy"], record["strength"]) == ("scramble", 1)
    assert fixed.manifest.training["dev"]["accuracy"] == pytest.approx(neutral_after)
    assert (record["cues"][0]["label"], record["cues"][0]["status"]) == ("high", "gone")


def test_a_killed_fix_resumes(model, fixed, tmp_path, monkeypatch):
    phase, record, steps = ProgressMonitor.phase, ProgressMonitor.record, []

    def kill_in_the_second_epoch(monitor, point):
        if point["epoch"] == 2:
            raise KeyboardInterrupt
        record(monitor, point)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ProgressMonitor, "record", kill_in_the_second_epoch)
        pessimix.fix(model, TRAIN, cues=CUES, checkpoints=tmp_path)
    monkeypatch.setattr(
        ProgressMonitor, "phase", lambda self, name, left: steps.append(left) or phase(self, name, left)
    )
    resumed = pessimix.fix(model, TRAIN, cues=CUES, checkpoints=tmp_path)
    assert [3 * left for left in steps] == [2 * fixed.manifest.training["steps"]]  # and it trains only once
    torch.testing.assert_close(resumed.network.state_dict(), fixed.network.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("cues", "words"),
    [("", "names no cue"), ("# pet: [cat]", "names no cue"), ("pet: [hamster]", "matches no row of train.csv")],
)
def test_an_empty_or_unmatched_cues_file_gets_a_message(run, model, tmp_path, monkeypatch, cues, words):
    monkeypatch.chdir(tmp_path)
    model.save_pretrained("model")
    TRAIN.to_csv("train.csv")
    (tmp_path / "cues.yaml").write_text(cues)
    result = run(*["fix", "model", "train.csv", "--cues", "cues.yaml", "--out", "fixed"])
    assert (result.status, f"cues.yaml {words}" in result.err, (tmp_path / "fixed").exists()) == (2, True, False)


@pytest.fixture(scope="module")
def subtracted(model):
    return pessimix.fix(model, LOOSER, cues=CUES, remedy="subtract")


def test_subtracting_changes_no_weight_and_is_saved(model, subtracted, tmp_path):
    subtracted.save_pretrained(tmp_path)
    saved = pessimix.load(tmp_path)
    torch.testing.assert_close(saved.network.state_dict(), model.network.state_dict(), atol=0, rtol=0)
    assert accuracy(saved) > accuracy(model) + 0.04


@pytest.mark.parametrize("remedy", ["subtract", "scramble"])
def test_a_subtraction_holds_through_a_later_fix(model, subtracted, remedy):
    again = pessimix.fix(subtracted, LOOSER, cues={"filler": ["film"]}, remedy=remedy, epochs=1, lr=0.0005)
    assert {cue["name"]: cue["remedy"] for cue in again.manifest.fixed_cues} == {"pet": "subtract", "filler": remedy}
    assert accuracy(again) > accuracy(model) + 0.04


def test_a_cue_that_training_removed_is_not_subtracted_as_well(fixed):
    again = pessimix.fix(fixed, TRAIN, cues={"filler": ["film"]}, remedy="subtract")
    assert [cue.short_name() for cue in again.manifest.subtraction.cues] == ["film"]
    assert [cue["status"] for cue in again.manifest.fixed_cues] == ["unused", "unused"]


def test_a_model_is_checked_under_its_own_rule_and_threshold(model):
    cautious = replace(model, manifest=replace(model.manifest, rule="argmin"))
    cautious = pessimix.threshold(cautious, IID, positive="high", min_recall=0.5)
    result = pessimix.fix(cautious, TRAIN, dev=IID, cues=CUES, remedy="scramble", epochs=1)
    expected = [accuracy(each, IID) for each in (cautious, result)]
    assert result.manifest.training["fix"]["accuracy"]["dev"] == pytest.approx(expected)
    assert (result.manifest.rule, result.manifest.threshold.target.min_recall) == ("argmin", 0.5)
    assert expected[0] < accuracy(model, IID) - 0.05


def test_a_fix_that_collapses_exits_with_1_and_replaces_nothing(run, model, tmp_path, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"}

    monkeypatch.chdir(tmp_path)
    model.save_pretrained("model")
    TRAIN.to_csv("train.csv")
    Path("cues.yaml").write_text("pet: [cat]")
    before = files()
    command = "fix model train.csv --cues cues.yaml --remedy scramble --lr 1 --epochs 1 --out model --overwrite"
    result = run(*command.split())
    assert (result.status, "stopped answering" in result.out, "gone" in result.out) == (1, True, False)
    assert files() == before


def test_a_record_of_the_first_format_is_carried_on(model):
    old = json.loads((Path(__file__).parents[1] / "fixtures/de52304/subtract/pessimix.json").read_text())
    record = old["training"]["fix"] | {"remedy": "scramble", "cues": old["training"]["fix"]["cues"][:1]}
    earlier = replace(model, manifest=replace(model.manifest, training=model.manifest.training | {"fix": record}))
    again = pessimix.fix(earlier, TRAIN, cues={"filler": ["film"]}, remedy="subtract")
    assert [cue["any_of"] for cue in again.manifest.fixed_cues] == [["cat", "the dog"], ["film"]]


def test_a_second_fix_keeps_the_first(fixed):
    again = pessimix.fix(fixed, TRAIN, cues={"filler": ["film"]}, remedy="scramble", epochs=1)
    assert [cue["name"] for cue in again.manifest.fixed_cues] == ["pet", "filler"]
    assert accuracy(again) > 0.72


@pytest.mark.parametrize("method", [name for name in METHODS if name != "mos"])
def test_every_method_is_kept(encoder_folder, method):
    quick = {"set": {"search_steps": 5}} if method == "bai" else {}
    options = {"encoder": encoder_folder, "method": method, "epochs": 1, "frozen_layers": 1, **quick}
    before = pessimix.train(TRAIN[:120], text="review", label="stars", **options)
    after = pessimix.fix(before, TRAIN[:120], cues=CUES, remedy="scramble")
    assert (after.manifest.head, after.manifest.training["params"]["method"]) == (before.manifest.head, method)
    old, new = (each.network.encoder.state_dict() for each in (before, after))
    changed = {name for name in old if not torch.equal(old[name], new[name])}
    assert changed and all(".layer.1." in name for name in changed)


@pytest.mark.parametrize("frozen", [1, "all"])
def test_frozen_output_that_is_given_is_not_worked_out_again(encoder_folder, frozen, monkeypatch):
    train, dev = SHIFTED[:120], IID[:60]
    options = {"encoder": encoder_folder, "method": "erm", "epochs": 1, "frozen_layers": frozen}
    before = pessimix.train(train, dev=dev, text="review", label="stars", **options)
    expected = pessimix.fix(before, train, dev=dev, cues=CUES, remedy="offset")
    texts = [*train["review"], *dev["review"]]
    rows = with_frozen_states(before.network.encoder, tokenize(before.tokenizer, [texts], 64)[0])
    known = {(text,): states for text, states in zip(texts, rows.states_by_row(), strict=True)}
    counts, work_out = [], Encoder.frozen_output
    monkeypatch.setattr(Encoder, "frozen_output", lambda self, rows: counts.append(len(rows)) or work_out(self, rows))
    found = pessimix.fix(before, train, dev=dev, cues=CUES, remedy="offset", frozen_output=known)
    assert sum(counts) <= len(dev)  # the dev rows that were edited, and none of train's
    torch.testing.assert_close(found.network.state_dict(), expected.network.state_dict(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_a_hugging_face_classifier_comes_back_as_one(run, family, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    tokenizer = tiny.tokenizer()
    tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = ["input_ids", "attention_mask"]
    stock = AutoModelForSequenceClassification.from_config(tiny.config(family, id2label={0: "POS", 1: "NEG"}))
    stock.save_pretrained("stock")
    tokenizer.save_pretrained("stock")
    TRAIN.to_csv("train.csv")
    (tmp_path / "cues.yaml").write_text("pet: [cat]")
    flags = "--text review --label stars --map POS=high --map NEG=low --lr 0.005 --epochs 3 --batch-size 16"
    result = run(
        *f"fix stock train.csv --cues cues.yaml {flags} --micro-batch-size 8 --remedy scramble --out fixed".split()
    )
    assert result.status == 0, result.err

    plain = AutoModelForSequenceClassification.from_pretrained("fixed")
    inputs = AutoTokenizer.from_pretrained("fixed")(FRESH["review"].tolist(), padding=True, return_tensors="pt")
    said = [plain.config.id2label[number] for number in plain(**inputs).logits.argmax(-1).tolist()]
    assert np.mean(FRESH["stars"].map({"high": "POS", "low": "NEG"}) == said) > 0.75
    assert json.loads((tmp_path / "fixed/fix.json").read_text())["cues"][0]["any_of"] == ["cat"]
    assert "What was removed" in (tmp_path / "fixed/README.md").read_text()


def test_it_starts_again_from_the_encoder_only_if_it_can_train_as_much(model, fixed, tmp_path, capsys):
    def start_of(model, table=TRAIN[:100], **options):
        return pessimix.fix(model, table, cues=CUES, remedy="scramble", **options).manifest.training["fix"]["start"]

    assert fixed.manifest.training["fix"]["start"] == "encoder"
    assert (start_of(model), start_of(model, start="encoder")) == ("model", "encoder")
    small = pessimix.train(TRAIN[:100], text="review", label="stars", encoder=tiny.save_encoder(tmp_path), epochs=1)
    (tmp_path / "model.safetensors").unlink()
    assert start_of(small) == "model"
    assert "goes on from the model's own weights" in capsys.readouterr().err
    with pytest.raises(pessimix.PessimixError, match="Cannot open"):
        start_of(small, start="encoder")


def test_it_does_not_start_again_from_an_encoder_that_has_changed_upstream(model, monkeypatch):
    monkeypatch.setattr("pessimix.fixing.train.revision_of", lambda name: "new")
    old = replace(
        model, manifest=replace(model.manifest, training=model.manifest.training | {"encoder_revision": "old"})
    )
    with pytest.raises(pessimix.PessimixError, match="no longer the encoder"):
        pessimix.fix(old, TRAIN[:100], cues=CUES, start="encoder")
