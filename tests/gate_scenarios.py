"""Synthetic rows and pairs of models for which the gate's right answer is known."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import log_expit, logit

from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.comparison import compare_sets
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.predictors.base import Answers

LABELS = ["fine", "toxic"]
SAME = LabelMap(LABELS, LABELS, dict(zip(LABELS, LABELS, strict=True)))
SITES = ["big", "other", "small"]


@dataclass
class Rows:
    """`chances` are those of the cue in a fine row and in a toxic one. Rows of a template share most of everything."""

    generator: np.random.Generator
    count: int
    chances: tuple[float, float]
    template_size: int = 1
    two_valued: bool = False  # the evidence is one word that is right 85% of the time, as in the tutorial
    templates: np.ndarray = field(init=False)

    def __post_init__(self):
        draw, self.templates = self.generator, np.arange(self.count) // self.template_size
        self.toxic = (draw.random(self.count) < 0.5)[self.templates]
        self.held = draw.random(self.count) < np.take(self.chances, 1 * self.toxic)
        self.site = draw.choice(SITES, self.count, p=[0.6, 0.3, 0.1])
        sign = np.where(self.toxic, 1, -1)
        self.evidence = 2 * sign + 2 * self.noise()  # which are its true log odds
        if self.two_valued:
            self.evidence = logit(0.85) * sign * np.where(self.noise() < -1.036, -1, 1)

    def noise(self):
        shared, own = self.generator.normal(size=(2, self.count))
        return np.sqrt(0.7) * shared[self.templates] + np.sqrt(0.3) * own

    def honest(self):
        return self.evidence + 0.3 * self.noise()

    def leaning(self, chances):
        """The best model for rows with these chances."""
        fine, toxic = np.clip(chances, 0.002, 0.998)
        return self.honest() + np.log(np.where(self.held, toxic / fine, (1 - toxic) / (1 - fine)))

    def paired(self, name, before, after):
        texts = Texts([[f"r{row} {'zorp' if held else 'the'}" for row, held in enumerate(self.held)]])
        scores = (log_expit(np.column_stack([-odds, odds])) for odds in (before, after))
        sides = [MappedAnswers.of(SAME, Answers.of_scores(each)) for each in scores]
        groups = {"site": {site: np.flatnonzero(self.site == site) for site in SITES}}
        found = PairedSet(name, texts, 1 * self.toxic, *sides, groups, self.templates)
        vars(found)["repeats"] = found.rows  # no text repeats, and looking would take most of the time
        return found


@dataclass(frozen=True)
class Scenario:
    """BEFORE leans on a cue with these chances. The shifted file has it evenly, unless it is a fair one."""

    after: object  # a function of the rows
    chances: tuple[float, float] = (0.05, 0.6)
    before: object = None
    is_fair: bool = False
    two_valued: bool = False

    def compare(self, seed, named, template_size, files=("test", "shifted"), count=2000):
        generator, sets = np.random.default_rng(seed), []
        for name in files:
            chances = self.chances if name == "test" or self.is_fair else (np.mean(self.chances),) * 2
            rows = Rows(generator, count, chances, template_size, self.two_valued)
            before = self.before(rows) if self.before else rows.leaning(self.chances)
            sets.append(rows.paired(name, before, self.after(rows)))
        return compare_sets(sets, {"zorp": AnyWord.of(["zorp"])} if named else {}, {}, "toxic", tolerance=2)


REAL_FIXES = {
    "a real fix": Scenario(Rows.honest),
    "a real fix, where no fine row of test has the cue": Scenario(Rows.honest, (0, 0.6)),
    "a real fix, where the cue gave a class a head start": Scenario(Rows.honest, (0.02, 0.7), two_valued=True),
}
EQUAL = {
    "two honest models": Scenario(
        lambda rows: rows.honest() + rows.noise(), before=lambda it: it.honest() + it.noise()
    ),
    "two models that lean": Scenario(lambda rows: rows.leaning((0.05, 0.6))),
}
RUINED = {
    "a fair cue removed": Scenario(Rows.honest, (0.02, 0.85), is_fair=True),
    "one label always": Scenario(lambda rows: np.full(rows.count, -1.0)),
    "answers at random": Scenario(Rows.noise),
    "a fix that turned round": Scenario(lambda rows: rows.honest() - 3 * rows.held),
    "a fix that misses half of one small group's toxic rows": Scenario(
        lambda rows: rows.honest() - 2.4 * (rows.site == "small")
    ),
    "a fix that misses half of the toxic rows": Scenario(lambda rows: rows.honest() - 2.4),
}
