"""A fix's control: the old model with the cues subtracted from its scores. That takes no training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pessimix.data.label_map import LabelMap
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.evaluation.ranking import at_equal_recall, overall_auc
from pessimix.fixing.neutral import MIN_COUNTER_EXAMPLES
from pessimix.fixing.problem import Problem, Rows
from pessimix.predictors.adjusted import less
from pessimix.predictors.base import Answers
from pessimix.predictors.subtracting import own_cut


@dataclass(frozen=True)
class Control:
    """Each list has the old model's figure, the control's and the new model's, on dev."""

    neutral_accuracy: float  # the control's
    auc: list[float] | None
    # For each cue that enough rows go against: how many of them are given its label, at the old model's recall.
    false_alarms: dict[str, list[float]]

    def sentences(self) -> Iterator[str]:
        control = f"subtracting the cues from the old model's scores gives {self.neutral_accuracy:.1%} on those rows"
        ranks = " Dev's AUC is {2:.1%}, against {1:.1%} by subtracting and {0:.1%} before."
        yield f"As a control, with no training: {control}." + (ranks.format(*self.auc) if self.auc else "")
        for name, (before, subtracted, after) in self.false_alarms.items():
            yield (
                f'At the old model\'s recall, false alarms on rows with "{name}" are {after:.0%}, against '
                f"{subtracted:.0%} by subtracting and {before:.0%} before."
            )


def control_of(problem: Problem, on_dev: list[Answers], neutral: Rows, old_on_neutral: Answers) -> Control | None:
    """`on_dev` has the old model's answers and the new one's. None if no such model could be made."""
    problem = problem.only(name for name in problem.cues if name not in problem.earlier_strengths)
    (old, new), dev = on_dev, problem.dev
    if old.log_probs is None or not all(cue.can_be_subtracted for cue in problem.cues.values()):
        return None
    cue_model = problem.cue_model
    cut, same = own_cut(old), LabelMap(problem.labels, problem.labels, {label: label for label in problem.labels})
    is_right = less(old_on_neutral, cue_model.logits(neutral.texts), cut).chosen == neutral.gold
    pairs = [
        PairedSet("dev", dev.texts, dev.gold, MappedAnswers.of(same, old), MappedAnswers.of(same, each))
        for each in (less(old, cue_model.logits(dev.texts), cut), new)
    ]
    false_alarms = {}
    for name, cue in problem.cues.items():
        label = problem.favoured_label(cue)
        against = (cue.values(dev.texts) > 0) & (dev.gold != label)
        flagged = [each for pair in pairs if (each := at_equal_recall(pair, label)) is not None]
        if against.sum() >= MIN_COUNTER_EXAMPLES and len(flagged) == len(pairs):
            false_alarms[name] = [float(np.mean(each[against])) for each in (old.chosen == label, *flagged)]
    subtracted, fixed = map(overall_auc, pairs)
    auc = [fixed.before, subtracted.after, fixed.after] if subtracted and fixed else None
    return Control(float(problem.row_weights(neutral) @ is_right), auc, false_alarms)
