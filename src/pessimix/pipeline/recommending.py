"""Choosing the model to ship, on dev and the diagnosis set, and writing its folder."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pessimix.config.cards import DIAGNOSIS
from pessimix.data.dataset import segment_columns, texts_of
from pessimix.evaluation import recommending
from pessimix.evaluation.recommending import Choice
from pessimix.evaluation.seeds import SeedTable
from pessimix.evaluation.thresholds import fit_threshold
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.problem import Problem, Rows
from pessimix.folders import new_folder
from pessimix.model.model_card import write_descriptions
from pessimix.pipeline.predicting import cues_of, gold_set, predict, saved_answers
from pessimix.pipeline.steps import LISTING
from pessimix.pipeline.task import FIXED, RECORD, Task


def recommend(task: Task) -> dict[str, Any]:
    """The model, its rule and the evidence for it. A fix that failed is no candidate."""
    iid = task.dataset("iid")
    tables, sets = {"dev": iid.table("dev")}, {"dev": gold_set(iid, "dev", iid.labels)}
    train = Rows(texts_of(iid.table("train")), sets["dev"].label_map.gold(iid.table("train")))
    if cues := {name: cue for name, cue in cues_of(task).items() if len(cue.rows(train.texts))}:
        neutral = neutral_dev(Problem(iid.labels, cues, train, Rows(texts_of(tables["dev"]), sets["dev"].gold)))
        edited = dict(zip(segment_columns(tables["dev"]), neutral.texts.segments, strict=True))
        tables["neutral_dev"] = tables["dev"].assign(**edited)
        sets["neutral_dev"] = replace(sets["dev"], weights=neutral.weights)
    if task.is_diagnosed:
        diagnosis = task.dataset(DIAGNOSIS)
        tables[DIAGNOSIS], sets[DIAGNOSIS] = diagnosis.table(DIAGNOSIS), gold_set(diagnosis, DIAGNOSIS, iid.labels)
    predict(task, tables, "dev")

    texts = {name: texts_of(table) for name, table in tables.items()}
    table = SeedTable(
        sets, task.params.seeds, lambda model, seed, name: saved_answers(task, "dev", model, seed, name, texts[name])
    )
    trained = ["erm", "mos", *task.params.methods]
    scores = {Choice(model, rule): found for model in trained for rule, found in table.by_rule(model).items()}
    fixed = None
    if task.is_fixed and not task.fix_failures:
        rule = task.run(FIXED).manifest.rule  # the fix was checked under that rule, and need hold under no other
        scores[fixed := Choice(FIXED, rule)] = table.by_rule(FIXED)[rule]
    budgets, balanced = dict.fromkeys(trained, task.params.budget), task.params.training.balance_classes
    return asdict(
        recommending.recommend(scores, sets, budgets, balanced, fixed if task.removed_cues["named"] else None)
    )


def export(task: Task, model: str, rule: str, out: Path) -> None:
    """Copy the first seed's model, with this default rule and any threshold that params.yaml asks for."""
    run = task.run(model)
    manifest = replace(run.manifest, rule=rule)
    if target := task.params.export.threshold.target:
        iid = task.dataset("iid")
        answers = saved_answers(task, "dev", model, task.params.seeds[0], "dev", texts_of(iid.table("dev")))
        gold = gold_set(iid, "dev", iid.labels).gold
        manifest = replace(manifest, threshold=fit_threshold(answers, gold, iid.labels, target, rule))
    with new_folder(out) as folder:
        ignore = shutil.ignore_patterns(RECORD, LISTING)
        shutil.copytree(run.folder, folder, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
        write_descriptions(folder, manifest)
