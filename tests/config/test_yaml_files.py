import pytest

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
    assert load_typed_yaml(path, "params file") == {"a": {"b": False, "c": 1.1}, "d": {"b": False, "c": 2}}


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
