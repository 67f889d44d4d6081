import os

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"
# Many tests want equal bits, which only the CPU gives. Those in tests/gpu name their device.
os.environ["PESSIMIX_DEVICE"] = "cpu"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    import tiny

    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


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
