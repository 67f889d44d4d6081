from pathlib import Path

import pytest
import yaml

from pessimix import PessimixError
from pessimix.config.cards import load_card
from pessimix.config.params import Params, parse_settings
from pessimix.pipeline import code_hash
from pessimix.training.methods.registry import method_class

ROOT = Path(__file__).parents[2]
LEAST = "tasks: [a, b]\nseeds: [0]\nsweep: {experts: [2], alphas: [0, 0.5]}\nmethods: {jtt: {repeats: 2}}\n"


def load(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return Params.load(tmp_path / "params.yaml")


@pytest.mark.parametrize("preset", sorted(ROOT.glob("presets/*.yaml")), ids=lambda path: path.stem)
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


def test_alphas_keep_the_spelling_that_dvc_gives_their_folders(tmp_path):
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
        ("tasks: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(PessimixError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize("stage", ["train", "evaluate", "mine", "report"])
def test_a_stages_hash_covers_the_import_graph(stage):
    import grimp

    graph = grimp.build_graph("pessimix", cache_dir=None)
    for module in [name for name in graph.modules if name.startswith(code_hash.WITHOUT_EFFECT)]:
        graph.remove_module(module)
    module = f"pessimix.pipeline.{stage}"
    imported = {name for name in graph.find_upstream_modules(module) if not graph.find_children(name)}
    assert set(code_hash.source_hashes(module)) == imported | {module}


def test_training_does_not_depend_on_the_reports_or_a_baselines_code():
    modules = " ".join(code_hash.source_hashes("pessimix.pipeline.train"))
    assert "pessimix.model.packed" in modules
    assert not any(part in modules for part in (".report", ".shortcuts", ".evaluation", ".jtt"))
