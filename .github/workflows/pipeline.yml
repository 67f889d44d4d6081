# Reruns what a change makes out of date, and shows what it did to the metrics. `make ci` does the same locally.
# Optional repository variables: PIPELINE_RUNNER (a runner's label, such as a GPU host's) and DVC_REMOTE_URL.
name: Pipeline

# No filter on paths: a required check that is skipped stays pending, and blocks the merge.
on:
  pull_request:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pipeline-${{ github.ref }}

jobs:
  repro:
    # A fork's pull request stays on GitHub's runners.
    runs-on: ${{ !github.event.pull_request.head.repo.fork && vars.PIPELINE_RUNNER || 'ubuntu-latest' }}
    # Five days, the most that your own runner gets. GitHub's get six hours.
    timeout-minutes: ${{ !github.event.pull_request.head.repo.fork && vars.PIPELINE_RUNNER != '' && 7200 || 360 }}
    steps:
      - name: Make room for PyTorch's CUDA libraries
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the diffs need the base revision
          persist-credentials: false
          clean: false # it would delete the caches that your own runner keeps between jobs
      - name: Remove what an earlier job left, but for its caches
        run: git clean -ffdxq -e /.dvc/cache -e /.resume -e /.venv
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Restore the DVC cache
        if: runner.environment == 'github-hosted'
        uses: actions/cache/restore@v4
        with:
          path: |
            .dvc/cache
            .resume
          key: dvc-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: dvc-
      - name: Reproduce and compare
        run: $LIMIT make ci BASE="$BASE" REMOTE="$REMOTE"
        env:
          # A job that reaches its own limit has only five minutes left to save the cache.
          LIMIT: ${{ runner.environment == 'github-hosted' && 'timeout 335m' || '' }}
          PIP_NO_CACHE_DIR: "1" # it would hold a second copy of those libraries
          # A first push has no earlier revision.
          BASE: ${{ github.event.pull_request.base.sha || (!github.event.created && !github.event.forced && github.event.before) || 'HEAD' }}
          REMOTE: ${{ !github.event.pull_request.head.repo.fork && vars.DVC_REMOTE_URL || '' }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      - name: Drop the outputs of earlier settings from the cache
        if: runner.environment == 'github-hosted' # your own runner's cache serves every branch
        run: .venv/bin/dvc gc --workspace --force
      - name: Save the DVC cache, so that a failed job's trainings are not done again
        if: always() && runner.environment == 'github-hosted'
        uses: actions/cache/save@v4
        with:
          path: |
            .dvc/cache
            .resume
          key: dvc-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Upload the report
        if: ${{ !cancelled() && hashFiles('reports/report.html') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: |
            reports
            dvc.lock
