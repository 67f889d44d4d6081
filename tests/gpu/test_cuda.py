import numpy as np
import pytest
import tiny
import torch

from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network, with_frozen_states
from pessimix.training.devices import Learner, new_accelerator
from pessimix.training.methods.mos import Mos, PenalisedLikelihood
from pessimix.training.optimizer import new_optimizer
from pessimix.training.run import run_method

pytestmark = pytest.mark.gpu
ROWS = tiny.random_rows([5, 31, 3, 12, 30, 12, 7, 19] * 4, pairs=True)


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-3), (True, 0.1)])
def test_cuda_gives_the_cpus_features(family, bfloat16, tolerance):
    encoder = Encoder(tiny.transformer(family))
    encoder.bfloat16_on_cuda = bfloat16
    expected = encoder(ROWS)
    torch.testing.assert_close(encoder.cuda()(ROWS).cpu(), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("frozen", [1, "all"])
def test_stored_frozen_states_work_on_cuda(frozen):
    encoder = Encoder(tiny.transformer(), frozen).cuda()
    torch.testing.assert_close(encoder(with_frozen_states(encoder, ROWS)), encoder(ROWS), atol=0.1, rtol=0)


@pytest.mark.parametrize("settings", [{}, {"gradient_checkpointing": True}, {"compile": True}])
def test_training_learns_on_cuda(settings):
    run = run_method(Mos(experts=3), tiny.trainer(rows=400, dropout=0.1, settings=settings))
    assert run.network.encoder.device.type == "cuda"
    assert run.dev.accuracy > 0.9


def test_a_step_never_waits_for_the_device():
    network = Network(Encoder(tiny.transformer(dropout=0.1)), MixtureHead(16, 3, 5))
    learner = Learner(network, PenalisedLikelihood(0.5, Mos().penalty), new_accelerator()).cuda().train()
    optimizer, _ = new_optimizer(learner, tiny.trainer().settings, steps=10)
    before = network.head.output_weight.detach().clone()
    try:
        for mode in ("default", "error"):  # the first step allocates the optimiser's state
            torch.cuda.set_sync_debug_mode(mode)
            learner(ROWS, np.arange(32) % 3, np.arange(32), 0.0)["loss"].backward()
            optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(network.head.output_weight, before)
