import math

import pytest
import torch

import pessimix
from pessimix.config.settings import PenaltySettings
from pessimix.model.heads import MixtureHead
from pessimix.model.penalty import grouped_penalty
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores

FOUR_ROWS = torch.tensor([[1, 0], [0.8, 0.2], [0.3, 0.7], [0, 1]])


def one_hot(experts_in_use):
    return torch.eye(10)[torch.arange(32) % experts_in_use]


@pytest.mark.parametrize(
    ("weights", "s", "paper", "reference"),
    [
        (torch.full((32, 10), 0.1), 8, math.sqrt((23 * 0.01 + 0.81) / 23), 0),  # 0.213
        (one_hot(1), 8, 1, 0),
        (one_hot(10), 8, 0, 0),
        (one_hot(4), 8, 0, 0),
        (FOUR_ROWS, 1, 0.32164, 0.21385),
    ],
)
def test_the_penalty_has_its_known_values(weights, s, paper, reference):
    assert pessimix.router_penalty(weights, s, "paper").item() == pytest.approx(paper, abs=1e-5)
    assert pessimix.router_penalty(weights, s, "reference").item() == pytest.approx(reference, abs=1e-5)


@pytest.mark.parametrize("form", ["paper", "reference"])
@pytest.mark.parametrize("weights", [torch.full((9, 3), 1 / 3), torch.ones(1, 1), one_hot(10)])
def test_a_penalty_of_zero_has_a_finite_gradient(weights, form):
    weights = weights.clone().requires_grad_()
    penalty = pessimix.router_penalty(weights, 8, form)
    penalty.backward()
    assert penalty == 0
    assert weights.grad.isfinite().all()


def test_the_penalty_stays_in_float32_under_autocast():
    weights = (torch.randn(32, 10, generator=torch.Generator().manual_seed(0)) / 100).softmax(-1)
    with torch.autocast("cpu", torch.bfloat16):
        found = pessimix.router_penalty(weights, 8, "reference")
    # Near-ties stay apart, so each row keeps 23 entries of about 0.1.
    assert found.item() == pytest.approx(0.1 * math.sqrt(23 / 31), abs=1e-3)


def test_a_batch_averages_its_groups():
    batch = torch.cat([one_hot(1), one_hot(10)])
    assert grouped_penalty(batch, PenaltySettings("paper")).item() == pytest.approx(0.5)


def test_an_unknown_form_is_refused():
    with pytest.raises(pessimix.PessimixError, match="paper and reference"):
        pessimix.router_penalty(FOUR_ROWS, 1, "code")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("mixture", [0.635, 0.145, 0.22]), ("uniform", [0.375, 0.325, 0.3]), ("argmin", [1 / 7, 2 / 7, 4 / 7])],
)
def test_the_rules_on_a_case_worked_by_hand(rule, expected):
    experts, router = torch.tensor([[[0.7, 0.1, 0.2], [0.05, 0.55, 0.4]]]), torch.tensor([[0.9, 0.1]])
    assert log_scores(Predictions(experts.log(), router.log()), rule).exp()[0].tolist() == pytest.approx(expected)


def test_the_batched_head_equals_a_loop_over_its_experts():
    torch.manual_seed(0)
    head, features = MixtureHead(8, classes=3, experts=4), torch.randn(5, 8)
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter)

    def block(blocks, k):
        rows = slice(8 * k, 8 * k + 8)
        states = (features @ blocks.dense.weight[rows].T + blocks.dense.bias[rows]).relu()
        return torch.nn.functional.layer_norm(states, [8], blocks.norm_weight[k], blocks.norm_bias[k])

    found = head(features)
    for k in range(4):
        logits = block(head.expert_blocks, k) @ head.output_weight[k].T + head.output_bias[k]
        torch.testing.assert_close(found.expert_log_probs[:, k], logits.log_softmax(-1))
    routing = block(head.router[0], 0) @ head.router[1].weight.T
    torch.testing.assert_close(found.router_log_weights, routing.log_softmax(-1))
