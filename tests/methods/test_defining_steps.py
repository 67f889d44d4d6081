"""Each baseline's own step, against values worked by hand."""

import copy
import warnings
from collections import Counter
from itertools import product
from math import log, sqrt

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
from torch import tensor

from pessimix.model.predictions import Predictions
from pessimix.training.methods.bai import Bai, EnvironmentHeads, Intervention
from pessimix.training.methods.conf_reg import ConfReg, ScaledDistillation
from pessimix.training.methods.eiil import InvariantRisk
from pessimix.training.methods.environments import scale_gradients, search_environments, split_in_two
from pessimix.training.methods.group_dro import WorstClassLoss
from pessimix.training.methods.jtt import Jtt
from pessimix.training.methods.reweight_crt import BalancedLikelihood, ReweightCrt
from pessimix.training.methods.risk import SubspaceHead, SubspaceRecovery
from pessimix.training.objective import Batch

identity_head = Predictions.from_logits


def batch(features, labels, row_numbers=None, progress=0.0):
    return Batch(features, tensor(labels), tensor(row_numbers or range(len(labels))), progress)


def logs(probabilities):
    return tensor(probabilities).log()


def numbers(terms):
    return {name: value.item() for name, value in terms.items()}


def spy_on_phases(trainer):
    """Each phase's options, and a copy of its head as the phase left it."""
    fit, phases = trainer.fit, {}

    def spy(phase, network, objective, **options):
        fit(phase, network, objective, **options)
        phases[phase] = options | {"network": copy.deepcopy(network)}
        return network

    trainer.fit = spy
    return phases


def test_conf_reg_flattens_the_teacher_by_the_shallow_models_confidence():
    teacher, shallow = logs([[0.9, 0.1]] * 3), logs([[0.5, 0.5], [1, 1e-30], [1, 1e-30]])
    objective = ScaledDistillation(teacher, shallow, anneal_to=0.8)
    rows = batch(logs([[0.5, 0.5], [0.5, 0.5], [0.8, 0.2]]), [1, 0, 0], [2, 1, 0])
    # β = 0 keeps the teacher, β = 1 leaves nothing, and β = ½ turns odds of 9 into odds of 3.
    torch.testing.assert_close(objective.targets(rows), tensor([[0.9, 0.1], [0.5, 0.5], [0.75, 0.25]]))
    expected = (2 * log(2) - 0.75 * log(0.8) - 0.25 * log(0.2)) / 3
    assert objective(identity_head, rows)["loss"].item() == pytest.approx(expected)


@pytest.mark.parametrize(("progress", "anneal_to"), [(1.0, 0.5), (0.5, 0.0)])
def test_conf_reg_anneals_the_shallow_model(progress, anneal_to):
    # At power ½ the shallow odds of 9 become 3, so β = ¾ and the teacher's odds of 16 become 2.
    objective = ScaledDistillation(logs([[16 / 17, 1 / 17]]), logs([[0.9, 0.1]]), anneal_to)
    targets = objective.targets(batch(None, [0], progress=progress))
    torch.testing.assert_close(targets, tensor([[2 / 3, 1 / 3]]))


@pytest.mark.parametrize(("asked", "used"), [(3, 3), (2000, 5)])
def test_conf_regs_shallow_model_sees_a_small_sample(asked, used):
    trainer = tiny.trainer(50, settings={"epochs": 1})
    phases = spy_on_phases(trainer)
    ConfReg(shallow_rows=asked, shallow_epochs=2).fit(trainer)
    assert len(set(phases["conf-reg-shallow"]["row_numbers"])) == used
    assert trainer.steps == 4 + 2 + 4


@pytest.mark.parametrize(("dev_errors", "warns"), [([6, 8], True), ([6, 18], False), ([22, 32], False)])
def test_conf_reg_warns_of_a_shallow_model_that_is_nearly_as_good_as_the_teacher(dev_errors, warns):
    trainer, errors = tiny.trainer(16, settings={"epochs": 1}), iter(dev_errors)
    trainer.fit = lambda phase, network, *_, **__: network
    trainer.training_log_probs = lambda _: torch.zeros(16, 3)
    trainer.predict = lambda *_: identity_head(torch.eye(3)[(trainer.dev.labels + (np.arange(61) < next(errors))) % 3])
    with warnings.catch_warnings(record=True, action="always") as caught:
        ConfReg().fit(trainer)
    assert ["not weak: its dev accuracy is 86.9%" in str(warning.message) for warning in caught] == [True] * warns


@pytest.mark.parametrize("wrong", [[], [1, 4]])
def test_jtt_repeats_the_first_models_errors(wrong):
    trainer = tiny.trainer(6, settings={"epochs": 1, "batch_size": 2})
    answers = trainer.train.labels.copy()
    answers[wrong] = (answers[wrong] + 1) % 3
    trainer.training_log_probs = lambda network: torch.eye(3)[answers].log_softmax(-1)
    phases = spy_on_phases(trainer)
    Jtt(first_epochs=2, repeats=4).fit(trainer)
    assert Counter(phases["jtt"]["row_numbers"]) == {row: 4 if row in wrong else 1 for row in range(6)}
    assert trainer.steps == 2 * 3 + (6 if wrong else 3)


@torch.no_grad()
def test_risks_loss():
    head, objective = SubspaceHead(2, classes=2, dimensions=1), SubspaceRecovery(2, 1, penalty_weight=0.1)
    for parameter in [*head.parameters(), *objective.parameters()]:
        parameter.zero_()
    head.encode[-1].bias[:2] = tensor([1.0, 4.0])  # z = (1, 4, 0, ...) for both rows
    head.basis[0, 0] = 2  # Az = 2, zAᵀA = (4, 0, ...) and AAᵀ = 4
    head.classify.weight[0, 0] = log(3) / 2  # p = (¾, ¼)
    objective.decode[-1].bias[0] = 1  # û = (1, 0)
    terms = objective(head, batch(tensor([[4.0, 0.0], [1.0, 4.0]]), [0, 0]))
    main, reconstruction, penalty = -log(0.75), 5 / 4, sqrt(2 * (3**2 + 4**2)) + 3**2
    assert numbers(terms) == pytest.approx(
        {
            "loss": main + reconstruction + 0.1 * penalty,
            "main_loss": main,
            "reconstruction_loss": reconstruction,
            "penalty": penalty,
        }
    )


def test_risks_projection_starts_orthogonal_and_folds_away():
    torch.manual_seed(0)
    head, features = SubspaceHead(16, classes=3, dimensions=25), 10 * torch.randn(20, 16)
    torch.testing.assert_close(head.basis @ head.basis.T, torch.eye(25))
    torch.testing.assert_close(head.folded()(features), head(features))


def test_scale_gradients_are_autograds():
    torch.manual_seed(0)
    logits, labels, scales = 3 * torch.randn(9, 4), torch.randint(4, (9,)), torch.ones(9, requires_grad=True)
    F.cross_entropy(logits * scales[:, None], labels, reduction="sum").backward()
    torch.testing.assert_close(scale_gradients(logits.log_softmax(-1), labels), scales.grad)


def planted_gradients():
    """A reference model that follows a shortcut, which misleads it on every fifth row."""
    torch.manual_seed(0)
    labels, misled = torch.randint(2, (200,)), torch.arange(200) % 5 == 0
    logits = F.one_hot(labels ^ misled) * (2 + torch.rand(200, 1))
    return scale_gradients(logits.log_softmax(-1), labels), misled


def test_eiil_recovers_planted_environments():
    gradients, misled = planted_gradients()
    assert split_in_two(gradients).tolist() == misled.long().tolist()


def test_no_split_beats_eiils():
    torch.manual_seed(0)
    gradients = torch.randn(8)

    def objective(split):
        return sum(gradients[split == environment].sum() ** 2 for environment in (0, 1))

    assert objective(split_in_two(gradients)) == max(map(objective, tensor([*product((0, 1), repeat=8)])))


@pytest.mark.parametrize(
    ("environments", "squared_slopes"),
    # At p = (¾, ¼) the slope is −¼ ln 3 for label 0 and ¾ ln 3 for label 1.
    [([0, 0, 1], 2 / 3 * (1 / 4) ** 2 + 1 / 3 * (3 / 4) ** 2), ([0, 0, 0], (1 / 12) ** 2)],
)
def test_the_irm_penalty(environments, squared_slopes):
    objective = InvariantRisk(tensor(environments), penalty_weight=10, penalty_start=0.5)
    early, late = (batch(logs([[0.75, 0.25]] * 3), [0, 0, 1], progress=share) for share in (0.4, 0.5))
    main, penalty = -(2 * log(0.75) + log(0.25)) / 3, squared_slopes * log(3) ** 2
    assert objective(identity_head, early)["loss"].item() == pytest.approx(main)
    assert objective(identity_head, late)["loss"].item() == pytest.approx(main / 10 + penalty)


@pytest.mark.parametrize(("count", "scale"), [(2, 1), (2, 1e-6), (5, 1)])
def test_bais_search_gives_misled_rows_an_environment_of_their_own(count, scale):
    gradients, misled = planted_gradients()
    environments = search_environments(scale * gradients, count, steps=1000, seed=0)

    def objective(split):
        return sum(gradients[split == environment].mean() ** 2 for environment in split.unique())

    # The objective is made of means, so it can beat the planted split by leaving out the milder misled rows.
    assert misled[environments == environments[gradients.argmax()]].all()
    assert objective(environments) >= objective(misled)


def test_bai_scores_a_row_by_its_own_head_and_penalises_their_spread():
    heads = EnvironmentHeads(tensor([[[1.0], [0.0]], [[3.0], [0.0]]]))
    terms = Intervention(tensor([1, 0]), 9)(heads, batch(logs([[2.0], [3.0]]), [0, 0]))
    # The rows' odds are 2³ and 3¹. Both heads lie 1 from their mean, and their sizes are 1 and 3.
    main, penalty = -(log(8 / 9) + log(3 / 4)) / 2, (1 + 1 / 9) / 2
    assert numbers(terms) == pytest.approx({"loss": main + 5, "main_loss": main, "penalty": penalty})

    heads.start_round(2)
    terms = Intervention(tensor([1]), 9)(heads, batch(logs([[2.0]]), [0]))
    assert terms["main_loss"].item() == pytest.approx(-log(4 / 5))
    assert terms["penalty"].item() == pytest.approx((1 + 1 / 9) / 4)


def test_bais_second_round_trains_only_its_new_heads_and_all_fold_into_their_mean():
    trainer = tiny.trainer(40, settings={"epochs": 1})
    phases = spy_on_phases(trainer)
    network = Bai(search_steps=20).fit(trainer)
    fine, coarse = phases["bai-fine"]["network"], phases["bai-coarse"]["network"]
    torch.testing.assert_close(network.encoder.state_dict(), fine.encoder.state_dict(), atol=0, rtol=0)
    assert len(coarse.head.weights) == 7
    assert torch.equal(coarse.head.weights[:5], fine.head.weights)
    assert not torch.equal(*coarse.head.weights[5:])
    torch.testing.assert_close(network.predict(trainer.dev.rows), coarse.predict(trainer.dev.rows))


def test_group_dro_shifts_weight_to_the_class_with_the_higher_loss():
    objective = WorstClassLoss(classes=3, step_size=1)
    rows = batch(logs([[1 / 2, 1 / 4, 1 / 4], [1 / 8, 3 / 4, 1 / 8], [1 / 4, 1 / 2, 1 / 4]]), [0, 0, 1])
    # The class losses are ln 4, ln 2 and, with no row, 0. Each step multiplies the weights by 4, 2 and 1.
    for weights in ([4 / 7, 2 / 7, 1 / 7], [16 / 21, 4 / 21, 1 / 21]):
        loss = objective(identity_head, rows)["loss"]
        assert objective.log_weights.exp().tolist() == pytest.approx(weights)
        assert loss.item() == pytest.approx(weights[0] * log(4) + weights[1] * log(2))


def test_crt_weighs_classes_by_their_rarity():
    objective = BalancedLikelihood(np.array([0, 0, 0, 1]), classes=2)
    loss = objective(identity_head, batch(logs([[0.5, 0.5], [0.75, 0.25]]), [0, 1]))["loss"]
    assert loss.item() == pytest.approx((2 / 3 * log(2) + 2 * log(4)) / 2)


def test_crt_keeps_the_erm_encoder_and_encodes_each_row_once():
    erm = tiny.trainer(40).erm()
    given, encoded = copy.deepcopy(erm), []
    given.encoder.register_forward_pre_hook(lambda _, rows: encoded.append(len(rows[0]) * (rows[0].states is None)))
    network = ReweightCrt().fit(tiny.trainer(40, load_erm=lambda: (given, 0)))
    torch.testing.assert_close(network.encoder.state_dict(), erm.encoder.state_dict(), atol=0, rtol=0)
    assert not torch.equal(network.head.output_weight, erm.head.output_weight)
    assert sum(encoded) == 40 + 61
