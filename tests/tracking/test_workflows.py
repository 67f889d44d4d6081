"""What actionlint cannot see in the workflows."""

from pathlib import Path

import yaml

WORKFLOWS = {
    path.stem: yaml.safe_load(path.read_bytes()) for path in Path(__file__).parents[2].glob(".github/workflows/*.yml")
}


def test_every_job_sets_its_time_limit_since_the_default_would_end_a_gpu_job_after_six_hours():
    assert all("timeout-minutes" in job for workflow in WORKFLOWS.values() for job in workflow["jobs"].values())


def test_the_cache_is_pruned_before_it_is_saved_and_only_githubs_runners_have_files_deleted():
    steps = WORKFLOWS["pipeline"]["jobs"]["repro"]["steps"]

    def place(text):
        (found,) = [number for number, step in enumerate(steps) if text in step.get("run", step.get("uses"))]
        return found

    assert place("rm -rf") < place("make ci") < place("dvc gc") < place("actions/cache/save")
    assert steps[place("rm -rf")]["if"] == "runner.environment == 'github-hosted'"
    assert "if" not in steps[place("dvc gc")]  # after a failure, dvc.lock does not yet name all that is needed
