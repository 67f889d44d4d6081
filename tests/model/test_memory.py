import numpy as np
import pytest
import tiny
import torch

from pessimix import PessimixError
from pessimix.model import memory
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network, with_frozen_states

ROWS = tiny.random_rows([5, 31, 3, 12, 30, 12, 7, 19] * 3)
ERRORS = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("MPS backend out of memory (MPS allocated: 17.94 GB)"),
    MemoryError(),
    None,  # the CPU allocator's own
]


def with_room_for(tokens, error=None, frozen_layers=0):
    """A network whose device fails on a batch of more tokens."""

    def check(_, inputs):
        if len(inputs[0]) > tokens:
            raise error or torch.empty(2**60, dtype=torch.uint8)

    encoder = Encoder(tiny.transformer(), frozen_layers)
    encoder.transformer.get_input_embeddings().register_forward_pre_hook(check)
    return Network(encoder, MixtureHead(16, 3, 2))


@pytest.mark.parametrize("error", ERRORS)
def test_prediction_goes_on_with_smaller_batches(error):
    done = []
    found = with_room_for(70, error).predict(ROWS, done.append)
    torch.testing.assert_close(found, with_room_for(9999).predict(ROWS))
    assert len(done) > 1 and sum(done) == len(ROWS)


def test_frozen_states_go_on_with_smaller_batches():
    found, expected = (with_frozen_states(with_room_for(room, None, 1).encoder, ROWS) for room in (70, 9999))
    np.testing.assert_allclose(found.states, expected.states, atol=1e-5)


def test_finished_rows_are_not_run_again():
    def run(batch, budget):
        if 4 in batch and budget > 10:
            raise MemoryError
        return budget

    found = [(batch.tolist(), budget) for batch, budget in memory.in_batches(np.full(7, 5), 20, run)]
    assert found == [([0, 1, 2, 3], 20), ([4, 5], 10), ([6], 10)]


def test_a_row_that_does_not_fit_gives_a_message_and_other_errors_pass():
    with pytest.raises(PessimixError, match="single row of 31 tokens"):
        with_room_for(30).predict(ROWS)
    with pytest.raises(RuntimeError, match="device-side assert"):
        with_room_for(70, RuntimeError("CUDA error: device-side assert triggered")).predict(ROWS)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_gradient_budget_fits_the_free_memory_and_uses_a_fair_part(monkeypatch, family):
    free = 4_000_000
    monkeypatch.setattr(memory, "_free_bytes", lambda _: free)
    encoder = Encoder(tiny.transformer(family, layers=4)).requires_grad_(False).eval()
    rows, kept = tiny.random_rows([16] * (memory.gradient_token_budget(encoder) // 16)), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        output = encoder(rows, encoder.word_embeddings(rows).requires_grad_())
    assert output.requires_grad and free / 50 < sum(kept.values()) < free / 2
