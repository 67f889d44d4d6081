"""Audit the chosen model on dev against the card's diagnosis set. Test is left to score the fix."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.config.cards import DIAGNOSIS
from pessimix.cues.kinds import Cue
from pessimix.cues.named import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.errors import inform
from pessimix.files import fingerprint, read_json
from pessimix.names import distinct_names
from pessimix.pipeline import paths
from pessimix.pipeline.mine import mining_settings, open_run
from pessimix.pipeline.runs import audited_method, first_seed
from pessimix.predictors.base import Advance, Predictor, Scores
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.judging import judge
from pessimix.shortcuts.mining import mine


@dataclass
class _WithoutGradients(Predictor):
    """Attribution is the slow part of an audit, and would use up rows of dev. A fix needs only the common cues."""

    wrapped: Predictor

    def __post_init__(self) -> None:
        self.labels = self.wrapped.labels

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        return self.wrapped.score(texts, advance)

    @property
    def identity(self) -> str | None:
        return self.wrapped.identity


def confirmed_shortcuts(task: str, named: Mapping[str, Any]) -> dict[str, Cue]:
    """Those that the card's cues do not cover already, by name. The whole audit is written to the results."""
    iid, diagnosis = (Dataset.open(paths.tables(task, kind)) for kind in ("iid", DIAGNOSIS))
    predictor = _WithoutGradients(open_run(task, audited_method(task), first_seed(), "mixture"))
    out = paths.result(task, DIAGNOSIS)
    cache = paths.RESUME / out / fingerprint(read_json(paths.code_stamp("choose_cues")))
    inside, outside = (
        AnsweredSet.of(predictor, dataset.sets[name].title, dataset.table(name), dataset.sets[name].label_map, cache)
        for dataset, name in ((iid, "dev"), (diagnosis, DIAGNOSIS))
    )
    dev = iid.table("dev")
    mined = mine(predictor, dev[:0], dev, {}, mining_settings(task), cache)
    found = judge(mined, inside, outside, ScoringSettings(**read_json(paths.stamp(task, "scoring"))), iid.text_columns)
    found.write(out)
    shutil.rmtree(cache.parent, ignore_errors=True)

    train = Texts(segments(iid.table("train")))
    covered = [cue.rows(train) for cue in named_cues(named, iid.text_columns, train).values()]
    shortcuts = {finding.cue for finding in found.shortcuts}
    new = [cue for cue in shortcuts if not any(np.isin(cue.rows(train), rows).all() for rows in covered)]
    new.sort(key=lambda cue: (cue.short_name(), repr(cue.to_json())))  # not by the evidence, which any edit moves
    names = distinct_names([*named, *(cue.short_name() for cue in new)])[len(named) :]
    inform(f"{task}: shortcuts that the diagnosis set confirms, beyond the card's cues: {', '.join(names) or 'none'}")
    return dict(zip(names, new, strict=True))
