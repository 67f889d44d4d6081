import os
import sys
from typing import NamedTuple

import pytest

from pessimix.startup import configure_process

configure_process()  # as a command does, which makes the heavy imports quicker
os.environ["HF_HUB_OFFLINE"] = "1"
# Many tests want equal bits, which only the CPU gives. Those in tests/gpu name their device.
os.environ["PESSIMIX_DEVICE"] = "cpu"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    import tiny

    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys):
    """The real entry point, in this process."""

    from pessimix.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pessimix", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests that share a trained model or a built project go to one worker, so that it is made once.

    The pipeline's tests are the largest group, so they go first.
    """
    if not config.pluginmanager.hasplugin("xdist"):
        return
    items.sort(key=lambda item: not item.get_closest_marker("pipeline"))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("pipeline" if item.get_closest_marker("pipeline") else item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """The library's warnings go to standard error, as under the command line."""
    from pessimix.console import showing_messages

    with showing_messages():
        return (yield)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")
