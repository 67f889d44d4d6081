"""Making a subtraction part of a model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pessimix.config.settings import require_rule
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.cue_model import CueModel
from pessimix.model.manifest import Manifest
from pessimix.predictors.adjusted import Subtracted, scores_of, unadjusted, with_threshold
from pessimix.predictors.base import Answers, Predictor
from pessimix.predictors.model import Model


@dataclass(repr=False)
class SubtractedModel(Model):
    """Someone else's model, less a model of some cues. It lives only in memory."""

    subtracted: Subtracted
    manifest: Manifest

    def predictor(self, rule: str | None = None) -> Predictor:
        require_rule(self.manifest.rule_named(rule), has_discount=False)
        return with_threshold(self.subtracted, self.manifest.threshold)

    def save_pretrained(self, folder: str | Path) -> None:
        raise PessimixError(
            "Only a Pessimix model can be saved with a subtraction, since no other program would apply it. Use this "
            f"one from Python, or leave out {argument('remedy')} to change a Hugging Face classifier's weights."
        )


def with_subtraction(predictor: Predictor, manifest: Manifest, cue_model: CueModel, dev: Answers) -> Model:
    """A model that subtracts this under every rule, in place of any earlier subtraction, and has no threshold yet.

    `dev` has what `unadjusted(predictor)` answers to some rows, which shows any threshold that its owner gave it.
    """
    plain, manifest = unadjusted(predictor), replace(manifest.unadjusted(), subtraction=cue_model)
    if manifest.head and (network := plain.differentiable):
        from pessimix.predictors.classifier import Classifier  # which needs PyTorch

        return Classifier(network.network, network.tokenizer, manifest)
    if len(manifest.labels) > 2 and not _answers_highest(dev):
        warn("This model does not always answer with its highest score. After the subtraction, it does.")
    return SubtractedModel(Subtracted(plain, cue_model, own_cut(dev)), manifest)


def own_cut(answers: Answers) -> float:
    """The log odds at which a two-class model would give its second label as often as it did."""
    log_probs = scores_of(answers)
    if log_probs.shape[1] > 2 or _answers_highest(answers):
        return 0
    odds, below = np.sort(log_probs[:, 1] - log_probs[:, 0]), (answers.chosen == 0).sum()
    return float(np.concatenate([odds[:1] - 1, odds, odds[-1:] + 1])[below : below + 2].mean())


def _answers_highest(answers: Answers) -> bool:
    log_probs = scores_of(answers)
    return bool((log_probs[np.arange(len(log_probs)), answers.chosen] == log_probs.max(-1)).all())
