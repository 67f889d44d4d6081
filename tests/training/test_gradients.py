"""What reaches the optimiser, and what it does with it, against gradients and steps worked out apart from the loop."""

import copy
from contextlib import nullcontext
from math import log, sqrt

import numpy as np
import pytest
import tiny
import torch

from pessimix.config.settings import DeviceSettings, PenaltySettings
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.predictions import Predictions
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Examples, Monitor
from pessimix.training.methods.mos import Mos, PenalisedLikelihood
from pessimix.training.objective import Batch, Objective
from pessimix.training.run import run_method

FP16 = DeviceSettings("cpu", "fp16")


class Scaled(Objective):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, head, batch):
        return {"loss": self.factor * super().forward(head, batch)["loss"]}


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


@pytest.fixture
def first_gradient(monkeypatch):
    """A function that trains for one step, and returns the gradient that AdamW was given, as one vector."""

    def step(optimizer):
        scale = getattr(optimizer, "grad_scale", None) or 1  # the fused optimiser unscales, if nothing has yet
        given.update({p: p.grad / scale for group in optimizer.param_groups for p in group["params"]})

    def train(trainer, objective, network=None):
        network = network or trainer.new_network()
        trainer.fit("one", network, objective, epochs=1)
        return flat(given[parameter] for parameter in network.parameters())

    given = {}
    monkeypatch.setattr(torch.optim.AdamW, "step", step)
    return train


def plain_gradient(trainer, row_weights=1):
    network = trainer.new_network()
    log_probs = network(trainer.train.rows).expert_log_probs[range(len(trainer.train)), 0, trainer.train.labels]
    return flat(torch.autograd.grad(-(row_weights * log_probs).mean(), list(network.parameters())))


def relative_error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize(
    ("form", "aux"),
    # The rows' router weights overlap by ½, 0 and ½, and with themselves by 1, ½ and 1.
    [("reference", sqrt(4 / 4 / 6)), ("paper", sqrt((4 / 4 + 1 / 4) / 6))],
)
@pytest.mark.parametrize("weights", [None, [2.0, 0.5, 1.0]])
def test_the_mos_loss(form, aux, weights):
    router = torch.tensor([[1, 0], [0.5, 0.5], [0, 1]])
    experts = torch.tensor([[0.9, 0.1], [0.3, 0.7]]).expand(3, 2, 2)
    batch = Batch(None, torch.tensor([0, 0, 1]), torch.arange(3), 0.0, weights and torch.tensor(weights))
    objective = PenalisedLikelihood(alpha=0.25, penalty=PenaltySettings(form, s=0))
    terms = objective(lambda _: Predictions(experts.log(), router.log()), batch)
    main = -np.dot(weights or [1, 1, 1], [log(0.9), log(0.6), log(0.7)]) / 3
    expected = {"loss": main + 0.25 * aux, "main_loss": main, "aux_loss": aux}
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected)


@pytest.mark.parametrize("share", [0.1, 10])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("fp16", 0.05)])
def test_max_grad_norm_shrinks_only_a_longer_gradient(first_gradient, share, precision, tolerance):
    # A small loss, so that the first scale of fp16 does not overflow. The limit is on the unscaled gradient.
    expected = 0.01 * plain_gradient(tiny.trainer(16))
    settings = {"max_grad_norm": share * expected.norm().item()}
    trainer = tiny.trainer(16, settings=settings, device=DeviceSettings("cpu", precision))
    assert relative_error(first_gradient(trainer, Scaled(0.01)), min(share, 1) * expected) < tolerance


@pytest.mark.parametrize(("head_learning_rate", "head_step"), [(None, 1e-3), (0.05, 0.05)])
def test_the_head_has_its_own_learning_rate(head_learning_rate, head_step):
    settings = {"learning_rate": 1e-3, "head_learning_rate": head_learning_rate, "weight_decay": 0, "epochs": 1}
    trainer = tiny.trainer(16, settings=settings)
    before = trainer.new_network()
    after = trainer.fit("erm", copy.deepcopy(before), Objective())
    # Adam's first step moves every weight whose gradient is well above its epsilon by the learning rate.
    for (name, old), new in zip(before.named_parameters(), after.parameters(), strict=True):
        if not name.endswith("key.bias"):  # which the softmax ignores
            assert (new - old).abs().max().item() == pytest.approx(head_step if "head" in name else 1e-3, rel=0.01)


def test_balancing_weighs_each_row_by_the_rarity_of_its_class(first_gradient):
    trainer = tiny.trainer(12, settings={"balance_classes": True})
    trainer.train = Examples(trainer.train.rows, np.array([0] * 8 + [1] * 3 + [2]))
    expected = plain_gradient(trainer, torch.tensor([4 / 8] * 8 + [4 / 3] * 3 + [4]))
    assert relative_error(first_gradient(trainer, Objective()), expected) < 1e-4


@pytest.mark.parametrize("size", [1, 7, 64])
def test_micro_batches_give_the_whole_batchs_gradient_and_keep_the_penalty(first_gradient, size):
    def gradient(alpha, micro_batch_size):
        trainer = tiny.trainer(40, settings={"batch_size": 40, "micro_batch_size": micro_batch_size})
        network = trainer.new_network(lambda hidden: MixtureHead(hidden, 3, experts=3))
        return first_gradient(trainer, PenalisedLikelihood(alpha, PenaltySettings("paper")), network)

    whole = gradient(50, None)
    assert relative_error(gradient(0, None), whole) > 0.1
    assert relative_error(gradient(50, size), whole) < 1e-3


def test_loss_scaling_keeps_a_gradient_that_fp16_would_round_to_zero(first_gradient):
    expected = 1e-7 * plain_gradient(tiny.trainer(16))
    assert relative_error(first_gradient(tiny.trainer(16, device=FP16), Scaled(1e-7)), expected) < 0.05


def test_a_step_that_overflows_is_skipped_and_the_lower_scale_is_checkpointed(tmp_path):
    checkpoints = Checkpoints(tmp_path, "a")
    trainer = tiny.trainer(16, device=FP16, checkpoints=checkpoints)
    network = trainer.fit("erm", trainer.new_network(), Scaled(1e6))
    torch.testing.assert_close(network.state_dict(), trainer.new_network().state_dict(), atol=0, rtol=0)
    assert checkpoints.load("erm")["scaler"]["scale"] == 2**16 / 2**3
    trainer.fit("erm", trainer.new_network(), Scaled(1e6), epochs=4)  # which goes on for one more step
    assert checkpoints.load("erm")["scaler"]["scale"] == 2**16 / 2**4


def test_a_run_in_fp16_learns_and_resumes_exactly(tmp_path):
    class KillAtTheEnd(Monitor):
        def record(self, point):
            if point["epoch"] == 3:
                raise KeyboardInterrupt

    def run(device=FP16, **options):
        return run_method(Mos(experts=2), tiny.trainer(300, device=device, settings={"batch_size": 30}, **options))

    checkpoints = Checkpoints(tmp_path, "a")
    with pytest.raises(KeyboardInterrupt):
        run(checkpoints=checkpoints, monitor=KillAtTheEnd())
    resumed = run(checkpoints=checkpoints)
    assert resumed.history == run().history
    assert resumed.dev.accuracy > 0.9


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_training_only_the_tasks_tokens_gives_what_training_them_all_does(monkeypatch, family):
    def trained():
        trainer = tiny.trainer(24, settings={"weight_decay": 0.5, "max_grad_norm": 0.5})
        trainer.load_encoder = lambda: Encoder(tiny.transformer(family, vocab_size=1000, dropout=0.1))
        return trainer.fit("erm", trainer.new_network(), Objective()).state_dict()

    quick = trained()
    monkeypatch.setattr("pessimix.training.loop.only_tokens_of", lambda *_: nullcontext())
    torch.testing.assert_close(quick, trained(), atol=1e-5, rtol=1e-5)
    unseen = quick["encoder.transformer.embeddings.word_embeddings.weight"][500:]
    start = tiny.transformer(family, vocab_size=1000, dropout=0.1).get_input_embeddings().weight[500:]
    assert 0.9 < unseen.norm() / start.norm() < 0.999


@pytest.mark.parametrize(
    ("has_bf16", "narrowest", "precision", "is_rounded"),
    [(True, 16, "auto", True), (True, 16, "fp32", False), (True, 17, "auto", False), (False, 16, "auto", False)],
)
def test_a_cpu_with_bf16_uses_it_for_the_steps_of_a_wide_encoder_and_never_to_predict(
    first_gradient, monkeypatch, has_bf16, narrowest, precision, is_rounded
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16})
    monkeypatch.setattr("pessimix.model.devices.NARROWEST_FOR_CPU_BF16", narrowest)
    trainer = tiny.trainer(rows=16, device=DeviceSettings("cpu", precision))
    network, exact = trainer.new_network(), plain_gradient(trainer)
    before = network.predict(trainer.dev.rows).expert_log_probs
    error = (first_gradient(trainer, Objective(), network) - exact).norm() / exact.norm()
    assert 1e-4 < error < 0.05 if is_rounded else error < 1e-5
    assert torch.equal(network.predict(trainer.dev.rows).expert_log_probs, before)  # the fixture's step moves nothing
