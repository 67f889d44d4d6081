"""Dev rows on which the cues say nothing of the label. Ordinary dev rows would reward the shortcut."""

from dataclasses import replace

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.scramble import Scramble

MIN_COUNTER_EXAMPLES = 20


def neutral_dev(problem: Problem) -> Rows:
    """The rows are weighted. Weights cannot undo a cue that dev hardly contradicts, so its words are scrambled."""

    def is_contradicted(cue: Cue) -> bool:
        return (dev.gold[cue.rows(dev.texts)] != problem.favoured_label(cue)).sum() >= MIN_COUNTER_EXAMPLES

    dev = problem.dev
    scrambled = {
        name: cue
        for name, cue in problem.cues.items()
        if cue.can_edit and not is_contradicted(cue) and Scramble.is_meant_for(cue, problem)
    }
    if weighted := [name for name in problem.cues if name not in scrambled]:
        linked = problem.only(weighted)
        # Where the training rows' link misleads on dev, as on even rows, undoing it would reward the opposite link.
        said = replace(linked, strength=1, earlier_strengths={}).offsets(dev.texts)
        if said[np.arange(len(dev.gold)), dev.gold].mean() < 0:
            linked = replace(linked, train=dev)
        dev = replace(dev, weights=linked.neutral_weights(dev))
    return Scramble(problem, scrambled).rewrite(dev, np.random.default_rng(0)) if scrambled else dev
