"""A result's folder is whole or as it was, and keeps what its user put there."""

import errno

import pytest

from pessimix.errors import PessimixError, PessimixWarning
from pessimix.result_folder import result_folder


def write(folder, text, kind="audit", fail=False):
    with result_folder(folder, kind, editable=["cues.yaml"]) as new:
        (new / "cues.yaml").write_text(text)
        if fail:
            raise OSError(errno.ENOSPC, "No space left on device")
        (new / "report.html").write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != ".audit.json"}


@pytest.mark.filterwarnings("error")
def test_a_full_disk_leaves_the_earlier_result_and_the_rerun_works(tmp_path):
    for text in ("first", "second"):
        before = contents(tmp_path)
        with pytest.raises(OSError, match="No space"):
            write(tmp_path, text, fail=True)
        assert contents(tmp_path) == before
        write(tmp_path, text)
        assert contents(tmp_path) == {"cues.yaml": text, "report.html": text}


def test_nothing_that_the_user_wrote_is_lost(tmp_path):
    write(tmp_path, "first")
    for name in ("cues.yaml", "report.html", "notes.txt"):
        (tmp_path / name).write_text("mine")
    for text in ("second", "third"):
        with pytest.warns(PessimixWarning, match="may hold your own work"):
            write(tmp_path, text)
        mine = dict.fromkeys(["cues.yaml", "report.kept-1.html", "notes.txt"], "mine")
        assert contents(tmp_path) == mine | {"cues.new.yaml": text, "report.html": text}


def test_another_kind_of_result_is_kept(tmp_path):
    write(tmp_path, "compared", kind="comparison")
    with pytest.warns(PessimixWarning):
        write(tmp_path, "audited")
    assert (tmp_path / "report.kept-1.html").read_text() == "compared"


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(PessimixError, match="file is a file"):
        write(tmp_path / "file" / "audit", "first")
