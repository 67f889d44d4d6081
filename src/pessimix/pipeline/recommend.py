"""Recommend a model, from dev and the diagnosis set."""

from dataclasses import asdict, replace

from pessimix.config.cards import DIAGNOSIS
from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.evaluation.gold_set import GoldSet, LogProbs
from pessimix.evaluation.recommending import Choice, Recommendation
from pessimix.evaluation.recommending import recommend as recommend_among
from pessimix.evaluation.seeds import SeedTable
from pessimix.files import read_json, write_json
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.problem import Problem, Rows
from pessimix.model.manifest import Manifest
from pessimix.pipeline import paths
from pessimix.pipeline.code_hash import folder_hashes
from pessimix.pipeline.fixes import evaluated_runs, is_diagnosed
from pessimix.pipeline.fresh_rows import FreshRows
from pessimix.pipeline.runs import first_seed, read_record, seeds
from pessimix.pipeline.saved import gold_set, saved_predictor, task_cues
from pessimix.predictors.base import Scores


def recommend(task: str) -> None:
    found = recommendation(task)
    # With the files, `export` runs again when the same choice is another model.
    files = folder_hashes(paths.run(task, found.model, first_seed()))
    write_json(paths.choice(task, "recommendation"), {"recommendation": asdict(found), "files": files})


def recommendation(task: str) -> Recommendation:
    iid = Dataset.open(paths.tables(task, "iid"))
    train, dev = (
        Rows(Texts(segments(iid.table(name))), gold_set(iid, name, iid.labels).gold) for name in ("train", "dev")
    )
    sets: dict[str, GoldSet] = {"dev": gold_set(iid, "dev", iid.labels)}
    texts = {"dev": dev.texts}
    if cues := {name: cue for name, cue in task_cues(task, iid).items() if len(cue.rows(train.texts))}:
        neutral = neutral_dev(Problem(iid.labels, cues, train, dev))
        sets["neutral_dev"], texts["neutral_dev"] = replace(sets["dev"], weights=neutral.weights), neutral.texts
    if is_diagnosed(task):
        diagnosis = Dataset.open(paths.tables(task, DIAGNOSIS))
        sets[DIAGNOSIS] = gold_set(diagnosis, DIAGNOSIS, iid.labels)
        texts[DIAGNOSIS] = Texts(segments(diagnosis.table(DIAGNOSIS)))
    fresh = FreshRows(task)

    def score(model: str, seed: int, name: str) -> Scores:
        if texts[name] is dev.texts:
            return saved_predictor(task, model, seed, "iid", "dev", iid.labels).score(dev.texts)
        return fresh.score(model, seed, texts[name])

    models = dict.fromkeys(model for model, _ in evaluated_runs(task) if model != "ablation")
    table, scores = SeedTable(sets, seeds(), score), dict[Choice, list[LogProbs]]()
    for model in models:
        # A fix was chosen under its own rule, and under no other need it hold.
        only = Manifest.read(paths.run(task, model, first_seed())).rule if model == paths.FIXED else None
        scores |= {Choice(model, rule): found for rule, found in table.by_rule(model).items() if only in (None, rule)}
    budgets = dict.fromkeys(models.keys() - {paths.FIXED}, read_json(paths.stamp(task, "budget")))
    balanced = read_record(paths.run(task, "erm", first_seed()))["params"]["training"]["balance_classes"]
    return recommend_among(scores, sets, budgets, balanced)
