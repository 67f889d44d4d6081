import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModel

from pessimix.config.settings import DeviceSettings
from pessimix.model.devices import describe, place
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.memory import gradient_token_budget
from pessimix.model.network import Network, with_frozen_states
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.devices import Learner, Processes
from pessimix.training.methods.mos import Mos, PenalisedLikelihood
from pessimix.training.methods.registry import METHODS, method_class
from pessimix.training.optimizer import new_optimizer
from pessimix.training.run import run_method
from pessimix.training.state import PhaseState

pytestmark = pytest.mark.gpu
ROWS = tiny.random_rows([5, 31, 3, 12, 30, 12, 7, 19] * 4, pairs=True)


@pytest.fixture(autouse=True)
def _unpin_the_cpu(monkeypatch):
    monkeypatch.delenv("PESSIMIX_DEVICE", raising=False)


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("fp16", 0.02), ("auto", 0.1)])
def test_cuda_gives_the_cpus_features(family, precision, tolerance):
    encoder = Encoder(tiny.transformer(family))
    expected = encoder(ROWS)
    place(encoder, DeviceSettings("cuda", precision))
    torch.testing.assert_close(encoder(ROWS).cpu(), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("frozen", [1, "all"])
def test_stored_frozen_states_work_on_cuda(frozen):
    encoder = Encoder(tiny.transformer(), frozen).cuda()
    torch.testing.assert_close(encoder(with_frozen_states(encoder, ROWS)), encoder(ROWS), atol=0.1, rtol=0)


@pytest.mark.parametrize("precision", ["auto", "fp16", "fp32"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gradient_checkpointing": True},
        {"compile": True},
        {"micro_batch_size": 5, "max_grad_norm": 1.0, "balance_classes": True},
    ],
)
def test_training_learns_on_cuda(settings, precision):
    device = DeviceSettings(precision=precision)
    run = run_method(Mos(experts=3), tiny.trainer(rows=400, dropout=0.1, settings=settings, device=device))
    assert run.network.encoder.device.type == "cuda"
    assert run.dev.accuracy > 0.9


@pytest.mark.parametrize("micro_batch_size", [None, 8])
def test_a_step_never_waits_for_the_device(micro_batch_size):
    network = place(Network(Encoder(tiny.transformer(dropout=0.1)), MixtureHead(16, 3, 5)))
    learner = Learner(network, PenalisedLikelihood(0.5, Mos().penalty), Processes(), micro_batch_size).train()
    scaler = torch.amp.GradScaler(init_scale=8)
    state = PhaseState(learner, *new_optimizer(learner, tiny.trainer().settings, steps=10), scaler)
    before = network.head.output_weight.detach().clone()
    try:
        for mode in ("default", "error"):  # the first step allocates the optimiser's state
            torch.cuda.set_sync_debug_mode(mode)
            state.update(learner(ROWS, np.arange(32) % 3, np.arange(32), 0.0)["loss"], max_grad_norm=1.0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(network.head.output_weight, before)


def test_auto_takes_the_card_in_half_precision():
    assert describe(DeviceSettings()) in {f"cuda ({torch.cuda.get_device_name()}), {half}" for half in ("bf16", "fp16")}


def test_a_run_on_the_cpu_can_follow_one_on_cuda():
    for device in ("cuda", "cpu"):
        run = run_method(Mos(experts=2), tiny.trainer(32, device=DeviceSettings(device)))
        assert {parameter.device.type for parameter in run.network.parameters()} == {device}


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_on_cuda(name):
    assert run_method(method_class(name)(), tiny.trainer(rows=400)).dev.accuracy > 0.9


def test_a_run_in_fp16_goes_on_from_its_checkpoint(tmp_path):
    options = {"device": DeviceSettings("cuda", "fp16"), "checkpoints": Checkpoints(tmp_path, "a")}
    run_method(Mos(experts=3), tiny.trainer(400, settings={"epochs": 1}, **options))
    assert run_method(Mos(experts=3), tiny.trainer(400, settings={"epochs": 4}, **options)).dev.accuracy > 0.9


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_micro_batches_run_again_with_the_same_dropout(family):
    encoder = place(Encoder(tiny.transformer(family, dropout=0.2)), DeviceSettings("cuda", "fp32")).train()

    def gradients(run):
        torch.manual_seed(1)
        return torch.autograd.grad(run()[:, 0].sum(), list(encoder.parameters()))

    expected = gradients(lambda: torch.cat([encoder(ROWS.take(part)) for part in np.split(np.arange(32), 4)]))
    torch.testing.assert_close(gradients(lambda: encoder.by_micro_batch(ROWS, 8)), expected, atol=1e-3, rtol=1e-3)


def test_prediction_goes_on_after_the_card_runs_out_of_memory():
    network = place(Network(Encoder(tiny.transformer()), MixtureHead(16, 3, 2)), DeviceSettings("cuda", "fp32"))
    expected = network.predict(ROWS)

    def greedy(_, inputs):
        torch.empty(2**50 if len(inputs[0]) > 4 else 0, dtype=torch.uint8, device="cuda")

    network.encoder.register_forward_pre_hook(greedy)
    torch.testing.assert_close(network.predict(ROWS), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_a_batch_of_the_gradient_budget_fits_the_card(family):
    config = tiny.config(family, layers=12)
    config.update({"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12, "position_buckets": 256})
    encoder = place(Encoder(AutoModel.from_config(config)), DeviceSettings("cuda", "fp32")).requires_grad_(False).eval()
    rows = tiny.random_rows([128] * max(1, gradient_token_budget(encoder) // 128))
    words = encoder.word_embeddings(rows).requires_grad_()
    assert torch.autograd.grad(encoder(rows, words)[:, 0].sum(), words)[0].isfinite().all()
