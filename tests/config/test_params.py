import re
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from pessimix import PessimixError
from pessimix.config.cards import load_card
from pessimix.config.completing import with_every_key
from pessimix.config.params import Params, parse_settings
from pessimix.training.methods.registry import method_class

ROOT = Path(__file__).parents[2]
PRESETS = sorted(ROOT.glob("presets/*.yaml"))
LEAST = "tasks: [a, b]\nseeds: [0]\nsweep: {experts: [2], alphas: [0, 0.5]}\nmethods: {jtt: {repeats: 2}}\n"


def load(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return Params.load(tmp_path / "params.yaml")


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_every_preset_is_valid(preset):
    params = Params.load(preset)
    for task in set(params.tasks) - {"example"}:  # `pessimix init` writes that card
        assert load_card(ROOT / f"data/tasks/{task}.yaml").labels
        for name, settings in params.for_task(task).methods.items():
            assert parse_settings(method_class(name), settings, name).title
    assert params.seeds


def test_the_first_releases_params_and_card_still_open():
    params = Params.load(ROOT / "tests/fixtures/params-v1.yaml")
    assert params.for_task("qqp").methods["risk"] == {"dimensions": 16, "penalty_weight": 0.025}
    assert load_card(ROOT / "tests/fixtures/card-v1.yaml").ood["hans"].groups == ["heuristic", "subcase"]


def test_a_learning_rate_that_pyyaml_reads_as_text_is_a_number(tmp_path):
    assert yaml.safe_load("2e-5") == "2e-5"
    assert load(tmp_path, LEAST + "training: {learning_rate: 2e-5}").training.learning_rate == 2e-5


def test_alphas_keep_a_spelling_for_their_folders(tmp_path):
    params = load(tmp_path, LEAST.replace("[0, 0.5]", "[0, 1.0, 0.50, 1e-1, 2e0]"))
    assert list(map(str, params.sweep.alphas)) == ["0", "1.0", "0.5", "0.1", "2.0"]


def test_an_override_changes_one_key_of_one_task(tmp_path):
    params = load(tmp_path, LEAST + "training: {epochs: 4, batch_size: 8}\noverrides: {a: {training: {epochs: 1}}}")
    assert [(p.training.epochs, p.training.batch_size) for p in map(params.for_task, "ab")] == [(1, 8), (4, 8)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "trainig: {}", "trainig: unknown key"),
        (LEAST + "training: {epoch: 1}", "training.epoch: unknown key"),
        (LEAST + "training: {epochs: 0}", "epochs must be at least 1"),
        (LEAST + "export: {rule: best}", 'no rule "best"'),
        (LEAST + "overrides: {a: {seeds: [1]}}", "overrides.a .* seeds: unknown key"),
        (LEAST + "overrides: {c: {}}", "no such task"),
        (LEAST + "overrides: {a: {methods: {bai: {}}}}", "does not list"),
        (LEAST.replace("[2]", "[65]"), "64"),
        (LEAST.replace("[0, 0.5]", "[0, 0.0]"), "listed twice"),
        (LEAST.replace("[a, b]", "['a; rm b']"), "tasks.0"),
        (LEAST.replace("jtt", "erm"), "always runs"),
        (LEAST + "export: {method: bai}", "trains mos, erm, jtt"),
        (LEAST + "overrides: {a: {export: {method: ablation}}}", "overrides.a .* trains mos, erm, jtt"),
        (LEAST + "compute: {device: gpu}", "must be auto, cpu"),
        (LEAST + "compute: {device: 'cuda:1', devices: 2}", "names one card"),
        (LEAST + "seeds: [1]", "comes twice"),
        ("tasks: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(PessimixError, match=message):
        load(tmp_path, text)


def dotted_keys(values, prefix=""):
    for key, value in values.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{prefix}{key}.")


@pytest.mark.parametrize("preset", [ROOT / "params.yaml", *PRESETS], ids=lambda path: path.stem)
def test_every_preset_spells_out_every_key_so_that_dvc_can_set_it(preset):
    params = Params.load(preset)
    expected = set(dotted_keys(params.model_dump()))
    expected |= {f"methods.{name}.{field.name}" for name in params.methods for field in fields(method_class(name))}
    assert expected - set(dotted_keys(yaml.safe_load(preset.read_bytes()))) == set()


def test_the_docs_list_every_key():
    page = (ROOT / "docs/params.md").read_text()
    for key in dotted_keys(Params.load(ROOT / "presets/demo.yaml").model_dump()):
        section, _, name = key.partition(".")
        assert f"`{name}" in page if section in ("mining", "scoring") else f"`{key}" in page, key


BY_HAND = """\
# Our tickets.
---
tasks: ["a"]  # and later b
seeds:
  - 0
training:
    # Found by hand.
    learning_rate: 3.0e-4   # not 1e-3
    max_grad_norm: ~

# K, then alpha.
sweep: {experts: [2], alphas: [0, 0.50]}
methods:
  jtt:
  eiil: {}
floors:
  a: {erm.mixture.dev.accuracy: 0.5}
compute:
  slurm:
    options: {exclusive: true, gres: "gpu:1"}"""


@pytest.mark.parametrize(
    "text",
    [BY_HAND, "\ufeff" + BY_HAND.replace("\n", "\r\n"), (ROOT / "tests/fixtures/params-v1.yaml").read_text()],
    ids=["by hand", "windows", "v1"],
)
def test_missing_keys_are_added_and_the_users_lines_stay(tmp_path, text):
    path, before = tmp_path / "params.yaml", load(tmp_path, text)
    path.write_bytes(with_every_key(path).encode())
    completed, after = path.read_text(), Params.load(path)
    assert after == before
    assert set(dotted_keys(after.model_dump(exclude={"floors"}))) <= set(dotted_keys(yaml.safe_load(completed)))
    assert "\n\n# K, then alpha.\nsweep:" in completed or "# K, then" not in text
    lines = iter(completed.splitlines())
    assert [line for line in text.splitlines() if not re.search(r"{}", line) and line not in lines] == []
    assert with_every_key(path).encode() == path.read_bytes()


def test_a_file_whose_aliases_cannot_take_the_missing_keys_is_refused(tmp_path):
    load(tmp_path, LEAST + "training: &both {epochs: 2}\nfix: *both")
    with pytest.raises(PessimixError, match=r"Add them yourself: .*fix: {remedy: auto"):
        with_every_key(tmp_path / "params.yaml")


def test_params_that_name_the_rule_budgeted_still_open_and_get_the_default(tmp_path):
    params = load(tmp_path, LEAST + "budget: 2\nexport: {rule: budgeted}\noverrides: {a: {mining: {rule: budgeted}}}")
    assert (params.budget, params.export.rule, params.for_task("a").mining.rule) == (2, "auto", None)


def test_floors_may_be_nested_and_slurm_options_may_be_flags(tmp_path):
    params = load(tmp_path, BY_HAND.replace("true", "yes, gpus: 1"))
    assert params.floors == {"a.erm.mixture.dev.accuracy": 0.5}
    assert repr(params.compute.slurm.options) == "{'exclusive': True, 'gpus': 1, 'gres': 'gpu:1'}"
