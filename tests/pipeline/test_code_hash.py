"""A stage's code stamp changes with the code that it runs, and with nothing else."""

import shutil

import grimp
import pytest

from pessimix.pipeline import code_hash
from pessimix.pipeline.code_hash import source_hashes, syntax_hash

SOURCE = '''
"""A module."""
class Rate:
    """A class."""
    def show(self, width=8, *, unit=None):
        """A method."""
        return f"{self.value:{width}.1f} {unit!r}", b"", 1  # why
'''


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("# why", "# how", True),
        ('"""A method."""', "", True),
        ("A class.", "Another\n    class.", True),
        ('"""A module."""', "", True),
        ("(self, ", "(\n        self,\n        ", True),
        ("width=8", "width=9", False),
        (".1f", ".2f", False),
        (", 1 ", ", 1.0 ", False),
        (", 1 ", ", True ", False),
        ('b""', '""', False),
        ("unit=None", "unit", False),
    ],
)
def test_only_an_edit_to_the_code_changes_its_hash(old, new, is_same):
    assert old in SOURCE
    assert (syntax_hash(SOURCE.replace(old, new).encode()) == syntax_hash(SOURCE.encode())) == is_same


def test_the_hash_is_the_one_that_python_3_11_to_3_14_give():
    assert syntax_hash(SOURCE.encode()) == "82e47042af49feecf4f6"


@pytest.fixture
def edited_hashes(tmp_path, monkeypatch):
    """The train stage's hashes after a line is added to a file of a copy of the package."""
    package = shutil.copytree(code_hash.PACKAGE, tmp_path / "pessimix", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code_hash, "PACKAGE", package)

    def forget():
        for function in (code_hash._source, code_hash._module_hash, code_hash._imports):
            function.cache_clear()

    def edit(name, line):
        (package / name).write_text(f"{(package / name).read_text()}{line}\n")
        forget()
        return source_hashes("pessimix.pipeline.train")

    yield edit
    forget()


def test_training_depends_on_code_in_a_package_file_but_not_on_comments_or_the_console(edited_hashes):
    before = edited_hashes("training/loop.py", "import pessimix.console")
    assert edited_hashes("training/loop.py", "# A comment.") == before
    assert edited_hashes("console.py", "WIDTH = 1") == before
    assert edited_hashes("training/__init__.py", '"""More words."""') == before
    assert edited_hashes("training/__init__.py", "WIDTH = 1").keys() - before.keys() == {"pessimix.training"}


@pytest.mark.parametrize("stage", ["train", "evaluate", "mine", "report"])
def test_a_stages_hash_covers_the_import_graph(stage):
    graph = grimp.build_graph("pessimix", cache_dir=None)
    for module in [name for name in graph.modules if not code_hash.has_effect(name)]:
        graph.remove_module(module)
    for imported in graph.find_modules_directly_imported_by("pessimix"):  # for users, and on first use
        graph.remove_import(importer="pessimix", imported=imported)
    module = f"pessimix.pipeline.{stage}"

    def modules(names):
        return {name for name in names if not graph.find_children(name)}

    assert modules(source_hashes(module)) == modules(graph.find_upstream_modules(module)) | {module}


def test_training_does_not_depend_on_the_reports_or_a_baselines_code():
    modules = " ".join(source_hashes("pessimix.pipeline.train"))
    assert "pessimix.model.packed" in modules
    assert not any(part in modules for part in (".report", ".shortcuts", ".evaluation", ".jtt"))
