import pytest
from dvc.utils.serialize import parse_yaml

from pessimix.config.params import Params
from pessimix.config.yaml_files import load_text_yaml, load_typed_yaml
from pessimix.errors import PessimixError

DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
DEEP_BY_ALIAS = "a0: &a0 [x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}]\n" for i in range(1, 100))
MISTAKES = {
    "deep": ("[" * 1000 + "]" * 1000, "nested past the limit of 64 levels"),
    "deep by indent": ("".join(" " * i + "a:\n" for i in range(1000)), "limit of 64 levels"),
    "deep by alias": (DEEP_BY_ALIAS, "limit of 64 levels"),
    "doubling": (DOUBLING, "limit of 1,000,000 values"),
    "circular": ("a: &a [*a]", "alias inside the value that it names"),
    "long": ("#" * 4_000_001, "limit of 4,000,000 bytes"),
    "repeated": ("a: 1\nb: 2\na: 3", 'the key "a" comes twice, first on line 1'),
    "open": ("a: [1", "not valid YAML"),
    "not utf-8": ("a: caf\xe9", "not valid YAML"),
}


def test_values_stay_text_or_take_their_types(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("a: &shared {b: no, c: 1.10}\nd: *shared\n")
    assert load_text_yaml(path, "cues file")["d"] == {"b": "no", "c": "1.10"}
    path.write_text("a: &shared {b: no, c: 1.10}\nd: {<<: *shared, c: 2}\n")
    assert load_typed_yaml(path, "params file") == {"a": {"b": "no", "c": 1.1}, "d": {"b": "no", "c": 2}}


def test_params_are_read_as_dvc_reads_them(tmp_path):
    values = """yes No on OFF y n true False TRUE tRue null ~ None 7 -7 +7 007 010 08 0o17 0x1F 0b11 1_000 1:30 12:00:00
        1.5 1. .5 -.5 2e-5 5.0e-5 1E3 .inf -.Inf inf nan e5 1.2.3 ٣ 'true' "7" """
    text = "empty:\n" + "".join(f"key{number}: {value}\n" for number, value in enumerate(values.split()))
    (tmp_path / "a.yaml").write_text(text, "utf-8")
    assert repr(load_typed_yaml(tmp_path / "a.yaml", "params file")) == repr(parse_yaml(text, "a.yaml"))


def test_yes_is_a_label_where_one_is_expected_and_still_a_flag_elsewhere(tmp_path):
    (tmp_path / "params.yaml").write_text("""
        tasks: [a]
        seeds: [0]
        sweep: {experts: [2], alphas: [0]}
        methods: {}
        export: {threshold: {positive: yes, min_recall: 0.9}}
        training: {balance_classes: yes, compile: Off}
        report: {examples: no}
    """)
    params = Params.load(tmp_path / "params.yaml")
    assert params.export.threshold.positive == "yes"
    assert (params.training.balance_classes, params.training.compile, params.report.examples) == (True, False, False)


@pytest.mark.parametrize("load", [load_text_yaml, load_typed_yaml])
@pytest.mark.parametrize("case", MISTAKES)
def test_whatever_is_wrong_gives_one_message(tmp_path, load, case):
    content, message = MISTAKES[case]
    (tmp_path / "a.yaml").write_bytes(content.encode("cp1252"))
    with pytest.raises(PessimixError, match=f"^The cues file .*a.yaml .*{message}"):
        load(tmp_path / "a.yaml", "cues file")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(PessimixError, match="There is no task card"):
        load_text_yaml(tmp_path / "a.yaml", "task card")
    with pytest.raises(PessimixError, match="cannot be read"):
        load_text_yaml(tmp_path, "task card")
