"""Synthetic rows and pairs of models for which the gate's right answer is known."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import log_expit, logit

from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap
from pessimix.data.several_labels import classes_of
from pessimix.evaluation.comparison import compare_sets
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.predictors.base import Answers

LABELS = ["fine", "toxic"]
SAME = LabelMap(LABELS, LABELS, dict(zip(LABELS, LABELS, strict=True)))
SITES = ["big", "other", "small"]
CUES = {False: {}, True: {"zorp": ["zorp"]}, "column": {"source": {"column": "source"}}}


@dataclass
class Rows:
    """`chances` are those of the cue in a fine row and in a toxic one. Rows of a template share most of everything."""

    generator: np.random.Generator
    count: int
    chances: tuple[float, float]
    template_size: int = 1
    two_valued: bool = False  # the evidence is one word that is right 85% of the time, as in the tutorial
    toxic_share: float = 0.5
    templates: np.ndarray = field(init=False)

    def __post_init__(self):
        draw, self.templates = self.generator, np.arange(self.count) // self.template_size
        self.toxic = (draw.random(self.count) < self.toxic_share)[self.templates]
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

    def sampled(self, refuses=0.05):
        """A prompt's answers: labels alone, which differ each time, and `refuses` is each row's chance of none."""
        is_refused = self.generator.random(self.count) < refuses
        chosen = np.where(is_refused, 2, self.evidence + 2 * self.noise() > 0)
        return Answers(
            chosen, None, np.zeros(self.count, bool), replies=dict.fromkeys(np.flatnonzero(is_refused), "No.")
        )

    def paired(self, name, before, after):
        """Each model is its log odds, or its `Answers`."""
        sides = [
            MappedAnswers.of(SAME, each if isinstance(each, Answers) else scored(each)) for each in (before, after)
        ]
        return PairedSet(name, self.texts, 1 * self.toxic, *sides, self.groups, self.templates)

    @cached_property
    def texts(self):
        words = np.where(self.held, "zorp", "the").tolist()
        texts = Texts([[f"r{row} {word}" for row, word in enumerate(words)]], {"source": words})
        texts.remembered("repeats", lambda: np.arange(self.count))  # none does, and looking would take most of the time
        return texts

    @property
    def groups(self):
        return {"site": {site: np.flatnonzero(self.site == site) for site in SITES}}


def scored(odds):
    return Answers.of_scores(log_expit(np.column_stack([-odds, odds])))


def compared(sets, named):
    return compare_sets(sets, named_cues(CUES[named], ["text"], sets[0].texts), {}, "toxic", tolerance=2)


@dataclass(frozen=True)
class Scenario:
    """BEFORE leans on a cue with these chances. The shifted file has it evenly, unless it is a fair one."""

    after: object  # a function of the rows
    chances: tuple[float, float] = (0.05, 0.6)
    before: object = None
    is_fair: bool = False
    two_valued: bool = False
    toxic_share: float = 0.5

    def compare(self, seed, named, template_size, files=("test", "shifted"), count=2000):
        generator, sets = np.random.default_rng(seed), []
        for name in files:
            chances = self.chances if name == "test" or self.is_fair else (np.mean(self.chances),) * 2
            rows = Rows(generator, count, chances, template_size, self.two_valued, self.toxic_share)
            before = self.before(rows) if self.before else rows.leaning(self.chances)
            sets.append(rows.paired(name, before, self.after(rows)))
        return compared(sets, named)


@dataclass(frozen=True)
class ManyLabels:
    """28 labels, which from 30% to 0.1% of the rows have. AFTER is as good as BEFORE, but for its log odds of one."""

    harm: object = None  # a function of those log odds and of the rows
    harmed: int = 10  # about 70 rows have this label
    skill: float = 1.0

    def compare(self, seed, named, template_size, count=2000):
        generator, sets = np.random.default_rng(seed), []
        rows = Rows(generator, count, (0.3, 0.3), template_size)
        for number, share in enumerate(np.geomspace(0.3, 0.001, 28)):
            gold = (generator.random(count) < share)[rows.templates]
            evidence = self.skill * np.where(gold, 5, 0) - 4 + rows.noise()
            before, after = (evidence + 1.5 * rows.noise() for _ in range(2))
            after = self.harm(after, rows) if self.harm and number == self.harmed else after
            classes = classes_of(task := f"label {number}")
            same = LabelMap(classes, classes, dict(zip(classes, classes, strict=True)))
            sides = [MappedAnswers.of(same, scored(odds)) for odds in (before, after)]
            sets.append(PairedSet("test", rows.texts, 1 * gold, *sides, rows.groups, rows.templates, task))
        return compared(sets, named)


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
PROMPTS = {
    "a prompt whose answers vary, against itself": Scenario(Rows.sampled, before=Rows.sampled),
    "the same, where 0.1% of the rows are toxic": Scenario(Rows.sampled, before=Rows.sampled, toxic_share=0.001),
}
REFUSING = {
    "a prompt that refuses half of one small group": Scenario(
        lambda rows: rows.sampled(np.where(rows.site == "small", 0.5, 0.05)), before=Rows.sampled
    ),
    "a prompt that refuses half of the toxic rows with the cue": Scenario(
        lambda rows: rows.sampled(np.where(rows.toxic & rows.held, 0.5, 0.05)), before=Rows.sampled
    ),
}
EQUAL_ON_MANY = {"28 labels, equal models": ManyLabels(), "28 labels, equal and weak models": ManyLabels(skill=0.15)}
RUINED_ON_ONE = {
    "28 labels, one never given": ManyLabels(lambda odds, rows: odds - 20),
    "28 labels, one at random": ManyLabels(lambda odds, rows: rows.generator.permutation(odds)),
}
