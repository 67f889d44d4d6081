# Each stage runs its program in stages/, for each of the tasks in params.yaml.
# A stage that reruns keeps every training, fix, prediction and audit whose own inputs are unchanged.
vars:
  - library: src/pessimix

stages:
  download:
    foreach: ${tasks}
    do:
      desc: Fetch train, dev, test and the diagnosis set. It always looks, since a card can name any file.
      cmd: python stages/download.py ${item}
      always_changed: true
      outs:
        - data/raw/iid/${item}: {persist: true}
        - data/raw/diagnosis/${item}: {persist: true}
        - data/raw/encoder/${item}.json

  validate:
    foreach: ${tasks}
    do:
      desc: Check the rows, and split them.
      cmd: python stages/validate.py ${item} iid diagnosis
      params: [data, overrides]
      deps:
        - stages/validate.py
        - ${library}
        - data/raw/iid/${item}
        - data/raw/diagnosis/${item}
      outs:
        - data/iid/${item}
        - data/diagnosis/${item}

  sweep:
    foreach: ${tasks}
    do:
      desc: Train the mixture at each K and each alpha, and choose by dev loss.
      cmd: python stages/sweep.py ${item}
      params: [sweep, seeds, encoder, training, penalty, compute.devices, compute.precision, overrides]
      deps:
        - stages/sweep.py
        - ${library}
        - data/raw/encoder/${item}.json
        - data/iid/${item}
      outs:
        - models/${item}/sweep
        - models/${item}/choices/mixture.json

  train:
    foreach: ${tasks}
    do:
      desc: Train the plain classifier, the chosen mixture and each baseline, on each seed.
      cmd: python stages/train.py ${item}
      params: [methods, seeds, encoder, training, penalty, compute.devices, compute.precision, overrides]
      deps:
        - stages/train.py
        - ${library}
        - data/raw/encoder/${item}.json
        - data/iid/${item}
        - models/${item}/choices/mixture.json
      outs:
        - models/${item}/runs

  fix:
    foreach: ${tasks}
    do:
      desc: Remove the card's cues, and the shortcuts that the diagnosis set confirms.
      cmd: python stages/fix.py ${item}
      params: [fix, seeds, mining, scoring, export.method, compute.precision, overrides]
      deps:
        - stages/fix.py
        - ${library}
        - data/tasks/${item}.yaml
        - data/iid/${item}
        - data/diagnosis/${item}
        - models/${item}/runs
      outs:
        - models/${item}/fixed
        - results/${item}/diagnosis

  recommend:
    foreach: ${tasks}
    do:
      desc: Choose the model to ship, on dev and the diagnosis set, and export it.
      cmd: python stages/recommend.py ${item}
      params: [budget, seeds, fix.remedy, export.method, export.rule, export.threshold, compute.precision, overrides]
      deps:
        - stages/recommend.py
        - ${library}
        - data/tasks/${item}.yaml
        - data/iid/${item}
        - data/diagnosis/${item}
        - models/${item}/runs
        - models/${item}/fixed
      outs:
        - predictions/${item}/dev
        - models/${item}/choices/recommendation.json
        - models/${item}/chosen

  download_ood:
    foreach: ${tasks}
    do:
      desc: Fetch the out-of-distribution sets. No path leads from them to a model.
      cmd: python stages/download_ood.py ${item}
      always_changed: true
      outs:
        - data/raw/ood/${item}: {persist: true}

  validate_ood:
    foreach: ${tasks}
    do:
      desc: Check their rows.
      cmd: python stages/validate.py ${item} ood
      params: [data, overrides]
      deps:
        - stages/validate.py
        - ${library}
        - data/raw/ood/${item}
      outs:
        - data/ood/${item}

  evaluate:
    foreach: ${tasks}
    do:
      desc: Score every model, in and out of distribution, against the plain classifier.
      cmd: python stages/evaluate.py ${item}
      params: [tolerance, seeds, export.method, export.rule, export.threshold, compute.precision, overrides]
      deps:
        - stages/evaluate.py
        - ${library}
        - data/tasks/${item}.yaml
        - data/iid/${item}
        - data/ood/${item}
        - models/${item}/runs
        - models/${item}/fixed
        - models/${item}/choices/recommendation.json
        - predictions/${item}/dev
      outs:
        - predictions/${item}/test
        - results/${item}/evaluation.json

  audit:
    foreach: ${tasks}
    do:
      desc: Scan the training rows, and test which of the model's patterns are shortcuts, before and after the fix.
      cmd: python stages/audit.py ${item}
      params: [mining, scoring, seeds, encoder.name, export.method, compute.precision, overrides]
      deps:
        - stages/audit.py
        - ${library}
        - data/raw/encoder/${item}.json
        - data/tasks/${item}.yaml
        - data/iid/${item}
        - data/ood/${item}
        - models/${item}/runs
        - models/${item}/fixed
      outs:
        - results/${item}/scan
        - results/${item}/audits

  report:
    desc: Write the pages, the metrics and the plots.
    cmd: python stages/report.py
    params: [report, tasks, floors, ceilings]
    deps:
      - stages/report.py
      - ${library}
      - data/tasks
      - data/iid
      - data/diagnosis
      - data/ood
      - models
      - predictions
      - results
    outs:
      - reports/report.html
      - reports/report.md
      - reports/figures
    metrics:
      - reports/metrics.json: {cache: false}
    plots:
      - reports/plots/accuracy.csv: {cache: false, template: bar_horizontal, x: accuracy, y: row, title: Accuracy}
      - reports/plots/selection.csv: {cache: false, template: bar_horizontal, x: dev_loss, y: run, title: Selection}

  publish:
    desc: Bring MLflow up to date, whether the stages above ran or came from the cache.
    cmd: python stages/publish.py
    always_changed: true
    deps:
      - reports/report.html
