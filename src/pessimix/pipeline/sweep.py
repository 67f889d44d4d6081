"""`dvc repro`, with the heavy stages handed out as jobs. Only this process writes DVC's files."""

import sys
from graphlib import TopologicalSorter

from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.stage import PipelineStage
from dvc.stage.cache import RunCacheNotFoundError

from pessimix.errors import PessimixError
from pessimix.pipeline.jobs import Command, Jobs, Outcome

TRAINING = "train_"
HEAVY = ("encode@", TRAINING, "predict@", "mine@")  # the stages that run an encoder


def sweep(jobs: Jobs) -> None:
    try:
        with Repo() as repo, lock_repo(repo), jobs:
            _reproduce(repo, jobs)
    except DvcException as error:
        raise PessimixError(str(error)) from error


def _reproduce(repo: Repo, jobs: Jobs) -> None:
    """Run light stages until only heavy ones are ready. Those are the next wave."""
    graph = repo.index.graph
    order = TopologicalSorter({stage: list(graph.successors(stage)) for stage in graph})
    order.prepare()
    wave: dict[str, PipelineStage] = {}
    while order.is_active():
        ready = order.get_ready()
        for stage in ready:
            if stage.frozen or not stage.addressing.startswith(HEAVY):
                if stage.reproduce():
                    stage.dump(update_pipeline=False)
            elif stage.changed() and not _restore(stage):
                wave[stage.addressing] = stage
                continue
            order.done(stage)
        if not ready:
            _run_wave(wave, jobs)
            order.done(*wave.values())
            wave.clear()


def _restore(stage: PipelineStage) -> bool:
    """Clear the stage's outputs, and bring them back from DVC's run cache if it has them."""
    if stage.addressing.startswith(TRAINING) and stage.outs[0].exists and stage.changed_deps() and stage.changed_outs():
        return False  # a job may have outlived its sweep, and the stage keeps that model if it is the right one
    stage.remove_outs()
    try:
        stage.repo.stage_cache.restore(stage)
    except RunCacheNotFoundError:
        return False
    _record(stage)
    return True


def _run_wave(wave: dict[str, PipelineStage], jobs: Jobs) -> None:
    print(f"Starting {len(wave)} job(s): {', '.join(wave)}", file=sys.stderr)
    failures = []
    outcomes = jobs.run({name: Command(stage.cmd) for name, stage in wave.items()})
    for count, outcome in enumerate(outcomes, start=1):
        if outcome.problem:
            failures.append(outcome)
        else:
            _record(wave[outcome.name])
        print(f"[{count}/{len(wave)}] {outcome.name}: {outcome.problem or 'done'}", file=sys.stderr)
    if failures:
        raise PessimixError(
            f"{len(failures)} of {len(wave)} job(s) did not finish. The others are kept, so the same command "
            "now runs only what is missing.\n" + "\n".join(map(_describe, failures))
        )


def _record(stage: PipelineStage) -> None:
    """What `dvc commit` does."""
    stage.save()
    stage.commit()
    stage.dump(update_pipeline=False)


def _describe(failure: Outcome) -> str:
    lines = [f"{failure.name}: {failure.problem}."]
    if failure.log.exists():
        log = failure.log.read_text(encoding="utf-8", errors="replace").splitlines()
        lines += [line.removeprefix("Error: ") for line in log if line.startswith("Error: ")][-1:]
        lines.append(f"Its log is {failure.log}.")
    return " ".join(lines)
