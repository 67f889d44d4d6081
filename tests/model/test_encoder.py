import numpy as np
import pytest
import tiny
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from pessimix import PessimixError
from pessimix.model import packed
from pessimix.model.encoder import Encoder
from pessimix.model.layout import Layout
from pessimix.model.network import with_frozen_states
from pessimix.predictors.stock_network import WholeModel

LENGTHS = [5, 31, 3, 12, 30, 12, 7, 19]


@pytest.fixture(params=["cpu", "as on MPS"])
def seed_dropout(request, monkeypatch):
    """On MPS, dropout draws from a generator that `checkpoint` knows nothing of. This makes the CPU do the same."""
    generator = torch.Generator()

    def dropout(inputs, rate, training, inplace=False):
        return inputs * (torch.rand(inputs.shape, generator=generator) >= rate) if training else inputs

    if request.param != "cpu":
        monkeypatch.setattr(torch.nn.functional, "dropout", dropout)
        monkeypatch.setattr(packed, "dropout", lambda module, inputs: module(inputs))
        monkeypatch.setattr(torch.cpu, "get_rng_state", lambda _: generator.get_state(), raising=False)
        monkeypatch.setattr(torch.cpu, "set_rng_state", lambda state, _: generator.set_state(state), raising=False)
    return lambda: (torch.manual_seed(1), generator.manual_seed(1))


def stock_output(transformer, rows):
    """The stock encoder on the batch padded in the ordinary way."""

    def padded(values, fill):
        return pad_sequence(torch.tensor(values).long().split(rows.lengths.tolist()), True, fill)

    inputs = {
        "input_ids": padded(rows.ids, transformer.config.pad_token_id),
        "attention_mask": padded(np.ones_like(rows.ids), 0),
        "token_type_ids": padded(rows.type_ids, 0),
    }
    return transformer(**inputs).last_hidden_state[:, 0]


def gradients(module, output):
    module.zero_grad()
    (output * torch.linspace(-1, 1, output.numel()).view_as(output)).sum().backward()
    return {name: p.grad.clone() for name, p in module.named_parameters() if p.grad is not None}


def assert_same_as_stock(encoder, rows, given_rows=None):
    transformer = encoder.transformer
    expected, found = stock_output(transformer, rows), encoder(given_rows or rows)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    if expected.requires_grad:
        wanted = gradients(transformer, expected)
        assert max(gradient.abs().max() for gradient in wanted.values()) > 0.1
        torch.testing.assert_close(gradients(transformer, found), wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize(
    ("family", "fast"), [("bert", True), ("roberta", True), *((family, False) for family in tiny.FAMILIES)]
)
def test_outputs_and_gradients_equal_the_stock_encoders(family, fast, pairs):
    encoder = Encoder(tiny.transformer(family))
    assert encoder.fast_path == (family in ("bert", "roberta"))
    encoder.fast_path = fast
    assert_same_as_stock(encoder, tiny.random_rows(LENGTHS, pairs))


def test_attention_with_dropout_is_the_same_attention():
    # A rate too small to drop anything still takes the code that training takes.
    assert_same_as_stock(Encoder(tiny.transformer(dropout=1e-12)), tiny.random_rows(LENGTHS, True))


def test_the_last_layer_equals_the_stock_one_when_its_biases_matter():
    transformer = tiny.transformer()
    for name, parameter in transformer.named_parameters():
        if name.endswith("bias"):  # which start at 0
            torch.nn.init.normal_(parameter)
    assert_same_as_stock(Encoder(transformer), tiny.random_rows(LENGTHS, True))


def test_the_last_layers_dropout_drops_a_tokens_value_with_its_bias(monkeypatch):
    def drop_odd_tokens(dropout, inputs):
        return inputs * (torch.arange(inputs.size(-1)) % 2 == 0) if inputs.ndim > 2 else inputs

    monkeypatch.setattr(packed, "dropout", drop_odd_tokens)
    layer, rows = tiny.transformer(dropout=0.5).encoder.layer[0], tiny.random_rows(LENGTHS)
    torch.nn.init.normal_(layer.attention.self.value.bias)
    states, layout = torch.randn(sum(LENGTHS), 16), Layout(rows, torch.device("cpu"))
    every_position = packed.run_layer(layer, states, layout, first_only=False)
    torch.testing.assert_close(packed.run_layer(layer, states, layout, first_only=True), every_position[rows.starts])


@pytest.mark.parametrize("family", [*tiny.FAMILIES, "electra", "mpnet"])
@pytest.mark.parametrize("frozen", [1, 2, "all"])
def test_stored_frozen_states_change_nothing(family, frozen):
    encoder = Encoder(tiny.transformer(family, layers=3), frozen)
    rows = tiny.random_rows(LENGTHS, pairs=True)
    stored = with_frozen_states(encoder, rows)
    assert len(stored.states) == (len(LENGTHS) if frozen == "all" else sum(LENGTHS))
    picked = np.array([4, 0, 7])
    assert_same_as_stock(encoder.train(), rows.take(picked), stored.take(picked))


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_frozen_layers_get_no_gradient_and_no_dropout(family):
    encoder = Encoder(tiny.transformer(family, dropout=0.5), frozen_layers=1).train()
    rows = tiny.random_rows(LENGTHS)
    assert torch.equal(encoder.frozen_output(rows), encoder.frozen_output(rows))
    assert not torch.equal(encoder(rows), encoder(rows))
    trained = gradients(encoder.transformer, encoder(rows))
    assert trained and all(".layer.1." in name for name in trained)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_gradient_checkpointing_gives_the_same_gradients_and_stores_less(seed_dropout, family):
    encoder, rows = Encoder(tiny.transformer(family, dropout=0.2)).train(), tiny.random_rows(LENGTHS)

    def run():
        stored = []
        seed_dropout()
        with torch.autograd.graph.saved_tensors_hooks(lambda t: stored.append(t.numel()) or t, lambda t: t):
            output = encoder(rows)
        return gradients(encoder, output), sum(stored)

    expected, stored_before = run()
    encoder.use_gradient_checkpointing()
    found, stored_after = run()
    torch.testing.assert_close(found, expected)
    assert stored_after < stored_before / 2


@pytest.mark.parametrize("cells", [1_000_000, 5_000_000])  # one stretch of the tape, and several
def test_dropout_drops_at_its_rate_keeps_the_mean_and_drops_other_cells_each_time(cells):
    torch.manual_seed(0)
    first, second = (packed.dropout(torch.nn.Dropout(0.1), torch.ones(cells)) for _ in range(2))
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert first.mean().item() == pytest.approx(1, abs=0.002)
    for one, other in ((first, second), (first[1:], first[:-1])):
        assert ((one == 0) & (other == 0)).float().mean().item() == pytest.approx(0.01, abs=0.001)


def test_rows_that_come_sorted_give_the_stock_outputs_with_and_without_gradients():
    encoder, rows = Encoder(tiny.transformer(layers=3)), tiny.random_rows(sorted(LENGTHS, reverse=True), pairs=True)
    assert_same_as_stock(encoder, rows)
    with torch.no_grad():
        found = encoder(rows)
    torch.testing.assert_close(found, encoder(rows))


def test_freezing_more_layers_than_there_are_is_refused():
    with pytest.raises(PessimixError, match="only 2 layers"):
        Encoder(tiny.transformer(), frozen_layers=3)


@pytest.mark.parametrize("family", ["mpnet", "albert"])
def test_an_encoder_with_no_gradient_checkpointing_says_what_to_use(family):
    with pytest.raises(PessimixError, match=f"{family} encoder has no gradient checkpointing.*micro.batch.size"):
        Encoder(tiny.transformer(family)).use_gradient_checkpointing()


@pytest.mark.parametrize(("family", "options"), [("squeezebert", {"embedding_size": 16}), ("layoutlm", {})])
def test_an_encoder_that_always_calls_its_pooler_works_without_one(family, options):
    assert_same_as_stock(Encoder(tiny.transformer(family, **options)), tiny.random_rows(LENGTHS, pairs=True))


@pytest.mark.parametrize(
    ("family", "frozen", "checkpointing"),
    [
        ("bert", 0, False), ("bert", 1, True), ("mpnet", 1, False), ("deberta-v2", 0, True), ("distilbert", 0, False),
        ("distilbert", 0, True),
    ],
)  # fmt: skip
def test_micro_batches_run_again_with_the_same_dropout(seed_dropout, family, frozen, checkpointing):
    encoder = Encoder(tiny.transformer(family, dropout=0.2), frozen)
    rows = with_frozen_states(encoder, tiny.random_rows(LENGTHS))
    encoder.train()
    seed_dropout()
    parts = [encoder(rows.take(np.array(part))) for part in ([0, 1, 2], [3, 4, 5], [6, 7])]
    expected = gradients(encoder, torch.cat(parts))
    if checkpointing:
        encoder.use_gradient_checkpointing()
    seed_dropout()
    torch.testing.assert_close(gradients(encoder, encoder.by_micro_batch(rows, 3)), expected)


def test_a_stock_classifiers_micro_batches_run_again_with_the_same_dropout(seed_dropout):
    model = WholeModel(AutoModelForSequenceClassification.from_config(tiny.config("distilbert", 0.2)), False).train()
    rows = tiny.random_rows(LENGTHS)
    seed_dropout()
    parts = [model.by_micro_batch(rows.take(part), None) for part in np.split(np.arange(8), 2)]
    expected = gradients(model, torch.cat(parts))
    seed_dropout()
    torch.testing.assert_close(gradients(model, model.by_micro_batch(rows, 4)), expected)


def test_only_one_micro_batchs_activations_are_alive_at_a_time():
    encoder, inputs, alive = Encoder(tiny.transformer()).train(), [], []

    def note(_, arguments):  # a linear layer's input is kept until its weight has its gradient
        inputs.append(StorageWeakRef(arguments[0].untyped_storage()))
        alive.append(sum(not reference.expired() for reference in inputs))

    encoder.transformer.encoder.layer[0].output.dense.register_forward_pre_hook(note)
    gradients(encoder, encoder.by_micro_batch(tiny.random_rows(LENGTHS), 2))
    assert alive == [1] * 7  # four micro-batches, of which all but the last run twice


def test_a_token_with_no_embedding_is_named():
    with pytest.raises(PessimixError, match="has embeddings for 20"):
        Encoder(tiny.transformer(vocab_size=20))(tiny.random_rows([30]))
