"""Choosing the device and the precision, with CUDA's answers imitated. tests/gpu asks a real card."""

import logging
import os
import warnings

import pytest
import tiny
import torch
from torch import nn

from pessimix import PessimixError
from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixWarning
from pessimix.model.devices import announce, describe, full_precision, place
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network

ROWS = tiny.random_rows([5, 31, 3, 12], pairs=True)
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device\nFor debugging consider ..."


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def set_up(card=None, capability=(8, 0), built=True, driver=True, error=None):
        def launch(*_, **__):
            if error:
                raise RuntimeError(error)
            return torch.tensor(1)

        program = tmp_path / "nvidia-smi"
        program.write_text(f"#!/bin/sh\necho '{f'GPU 0: {card}' if card else 'No devices were found'}'\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        for name in ("PESSIMIX_DEVICE", "CUDA_VISIBLE_DEVICES"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(card and built and driver))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: card)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch, "ones", launch)

    return set_up


@pytest.mark.parametrize(
    ("hardware", "settings", "expected"),
    [
        ({}, (), "cpu, fp32"),
        ({"card": "A100"}, (), "cuda (A100), bf16"),
        ({"card": "T4", "capability": (7, 5)}, (), "cuda (T4), fp16"),
        ({"card": "A100"}, ("cuda:1", "fp32"), "cuda:1 (A100), fp32"),
        ({"card": "A100"}, ("cpu",), "cpu, fp32"),
        ({"card": "V100", "error": NO_KERNELS}, ("cpu", "bf16"), "cpu, bf16"),
    ],
)
def test_the_choice_is_announced_with_no_warning(machine, caplog, hardware, settings, expected):
    machine(**hardware)
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.INFO, "pessimix"):
        logging.getLogger("pessimix").addHandler(caplog.handler)
        announce(DeviceSettings(*settings))
        logging.getLogger("pessimix").removeHandler(caplog.handler)
    assert caplog.messages[-1] == f"Device: {expected}"


@pytest.mark.parametrize(
    ("hardware", "cause"),
    [
        ({"built": False}, "built without CUDA"),
        ({"driver": False}, "driver that is new enough"),
        ({"error": NO_KERNELS}, "no code for the V100"),
        ({"error": "CUDA error: CUDA-capable device(s) is/are busy or unavailable"}, "another program"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_passed_over_with_a_warning_or_refused_if_named(machine, hardware, cause):
    machine("V100", **hardware)
    with pytest.warns(PessimixWarning, match=f"runs on the CPU.*{cause}"):
        announce(DeviceSettings())
    assert describe(DeviceSettings()) == "cpu, fp32"
    with pytest.raises(PessimixError, match=cause):
        describe(DeviceSettings("cuda"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (("cuda:2",), "sees 2 GPU"),
        (("mps",), "Apple silicon"),
        (("cuda", "bf16"), "T4 has no bf16"),
        (("gpu",), "auto, cpu, cuda, cuda:N or mps"),
        (("cuda:-1",), "auto, cpu, cuda, cuda:N or mps"),
        (("cpu", "half"), "auto, fp32, bf16, fp16"),
    ],
)
def test_what_the_machine_lacks_is_refused(machine, settings, message):
    machine("T4", (7, 5))
    with pytest.raises(PessimixError, match=message):
        describe(DeviceSettings(*settings))


@pytest.mark.parametrize(("card", "is_left_on"), [("NVIDIA H100", False), (None, True)])
def test_a_network_on_a_gpu_does_not_use_cudnns_attention(machine, monkeypatch, card, is_left_on):
    encoder = Encoder(tiny.transformer())
    monkeypatch.setattr(encoder, "to", lambda device: encoder)
    machine(card, (9, 0))
    torch.backends.cuda.enable_cudnn_sdp(True)
    place(encoder)
    assert torch.backends.cuda.cudnn_sdp_enabled() == is_left_on


def test_the_environment_says_what_auto_means(machine, monkeypatch):
    machine("A100")
    monkeypatch.setenv("PESSIMIX_DEVICE", "cpu")
    assert (describe(DeviceSettings()), describe(DeviceSettings("cuda"))) == ("cpu, fp32", "cuda (A100), bf16")
    monkeypatch.setenv("PESSIMIX_DEVICE", "gpu")
    with pytest.raises(PessimixError, match="PESSIMIX_DEVICE"):
        describe(DeviceSettings())


class StandIn(nn.Module):
    """As little as a stock classifier in the encoder's place has."""

    device = torch.device("cpu")

    def __init__(self, transformer):
        super().__init__()
        self.transformer = transformer

    def forward(self, rows, _):
        return self.transformer(torch.tensor(rows.ids[None])).last_hidden_state[0, rows.starts]


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize(("wrap", "family"), [(Encoder, "bert"), (Encoder, "deberta-v2"), (StandIn, "bert")])
def test_half_precision_rounds_the_encoder_and_full_precision_undoes_it(wrap, family, precision):
    network = Network(wrap(tiny.transformer(family)), MixtureHead(16, 3, 2))
    exact = network.predict(ROWS).expert_log_probs
    place(network, DeviceSettings("cpu", precision))
    with full_precision(network):
        assert torch.equal(network.predict(ROWS).expert_log_probs, exact)
    assert 0 < (network.predict(ROWS).expert_log_probs - exact).abs().max() < 0.1
    assert network(ROWS).expert_log_probs.dtype == torch.float32


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_kind_of_model_that_fails_in_half_precision_runs_in_full():
    encoder = Encoder(tiny.transformer("deberta"))
    exact = encoder(ROWS)
    with pytest.warns(PessimixWarning, match="runs in fp32"):
        assert torch.equal(place(encoder, DeviceSettings("cpu", "bf16"))(ROWS), exact)
