# `stamp` turns params.yaml, the task cards, local files and the package's source into small files under stamps/.
# Each stage depends on the ones that it reads, so an edit reruns only what it touches.
stages:
  stamp:
    desc: Check params.yaml and the cards, before any work.
    cmd: python stages/stamp.py
    always_changed: true
    outs:
      - stamps/params: {cache: false}
      - stamps/code: {cache: false}
      - stamps/iid: {cache: false}

  stamp_ood:
    desc: OOD data has its own stages and folders, so no path leads from it to a model.
    cmd: python stages/stamp_ood.py
    always_changed: true
    outs:
      - stamps/ood: {cache: false}

  download:
    matrix: &each_task_and_kind
      task: ${tasks}
      kind: [iid, ood]
    cmd: python stages/download.py ${item.task} ${item.kind}
    deps:
      - stamps/code/download.json
      - stamps/${item.kind}/${item.task}.json
    outs:
      - data/raw/${item.kind}/${item.task}

  validate:
    matrix: *each_task_and_kind
    cmd: python stages/validate.py ${item.task} ${item.kind}
    deps:
      - stamps/code/validate.json
      - stamps/params/${item.task}/data.json
      - stamps/${item.kind}/${item.task}.json
      - data/raw/${item.kind}/${item.task}
    outs:
      - data/${item.kind}/${item.task}

  encode:
    desc: Tokenise, and run any frozen layers, once for all runs.
    matrix: *each_task_and_kind
    cmd: python stages/encode.py ${item.task} ${item.kind}
    deps:
      - stamps/code/encode.json
      - stamps/params/${item.task}/encoder.json
      - data/${item.kind}/${item.task}
    outs:
      - data/encoded/${item.kind}/${item.task}

  estimate:
    desc: Say how many trainings are still needed, and how much disk they will take.
    cmd: python stages/estimate.py
    always_changed: true
    deps:
      - stamps/params
      - data/encoded/iid

  train_experts:
    desc: Each K, at alpha = 0.
    matrix:
      task: ${tasks}
      experts: ${sweep.experts}
    cmd: python stages/train.py ${item.task} mos ${seeds[0]} --experts ${item.experts}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/mos.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
    outs:
      - models/${item.task}/sweep/experts/${item.experts}

  choose_experts:
    matrix:
      task: ${tasks}
    cmd: python stages/choose.py ${item.task} experts
    deps:
      - stamps/code/choose.json
      - stamps/params/experts.json
      - models/${item.task}/sweep/experts
    outs:
      - models/${item.task}/choices/experts.json

  train_alpha:
    desc: Each alpha, at the chosen K. Here and below, a run that exists is copied.
    matrix:
      task: ${tasks}
      alpha: ${sweep.alphas}
    cmd: python stages/train.py ${item.task} mos ${seeds[0]} --alpha ${item.alpha}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/mos.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
      - models/${item.task}/choices/experts.json
    outs:
      - models/${item.task}/sweep/alpha/${item.alpha}

  choose_alpha:
    matrix:
      task: ${tasks}
    cmd: python stages/choose.py ${item.task} alpha
    deps:
      - stamps/code/choose.json
      - stamps/params/alpha.json
      - models/${item.task}/sweep/alpha
    outs:
      - models/${item.task}/choices/alpha.json

  train_ablation:
    desc: The chosen K at alpha = 0, on each seed.
    matrix:
      task: ${tasks}
      seed: ${seeds}
    cmd: python stages/train.py ${item.task} ablation ${item.seed}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/mos.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
      - models/${item.task}/choices/experts.json
    outs:
      - models/${item.task}/runs/ablation/seed-${item.seed}

  train_mos:
    desc: The chosen K and alpha, on each seed.
    matrix:
      task: ${tasks}
      seed: ${seeds}
    cmd: python stages/train.py ${item.task} mos ${item.seed}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/mos.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
      - models/${item.task}/choices/experts.json
      - models/${item.task}/choices/alpha.json
      - models/${item.task}/runs/ablation/seed-${item.seed}
    outs:
      - models/${item.task}/runs/mos/seed-${item.seed}

  train_erm:
    desc: The plain classifier, on each seed.
    matrix:
      task: ${tasks}
      seed: ${seeds}
    cmd: python stages/train.py ${item.task} erm ${item.seed}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/erm.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
    outs:
      - models/${item.task}/runs/erm/seed-${item.seed}

  train_method:
    desc: Each further method, on each seed.
    matrix:
      task: ${tasks}
      method: ${methods}
      seed: ${seeds}
    cmd: python stages/train.py ${item.task} ${item.method} ${item.seed}
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/${item.method}.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
      - models/${item.task}/runs/erm/seed-${item.seed}
    outs:
      - models/${item.task}/runs/${item.method}/seed-${item.seed}

  predict:
    matrix: *each_task_and_kind
    cmd: python stages/predict.py ${item.task} ${item.kind}
    deps:
      - stamps/code/predict.json
      - stamps/params/runs.json
      - data/encoded/${item.kind}/${item.task}
      - models/${item.task}/runs
    outs:
      - predictions/${item.kind}/${item.task}

  calibrate:
    desc: Set the budgeted rule of each ERM and MoS model, on train and dev.
    matrix:
      task: ${tasks}
    cmd: python stages/calibrate.py ${item.task}
    deps:
      - stamps/code/calibrate.json
      - stamps/params/runs.json
      - stamps/params/${item.task}/budget.json
      - data/iid/${item.task}
      - predictions/iid/${item.task}
    outs:
      - models/${item.task}/discounts

  mine:
    desc: Find the patterns that the chosen model uses, on in-distribution rows.
    matrix:
      task: ${tasks}
    cmd: python stages/mine.py ${item.task} ${seeds[0]}
    deps:
      - stamps/code/mine.json
      - stamps/params/${item.task}/mining.json
      - data/iid/${item.task}
      - models/${item.task}/runs/mos/seed-${seeds[0]}
    outs:
      - results/${item.task}/mined

  evaluate:
    matrix:
      task: ${tasks}
    cmd: python stages/evaluate.py ${item.task}
    deps:
      - stamps/code/evaluate.json
      - stamps/params/runs.json
      - stamps/params/${item.task}/favoured_label.json
      - stamps/params/${item.task}/budget.json
      - data/iid/${item.task}
      - data/ood/${item.task}
      - predictions/iid/${item.task}
      - predictions/ood/${item.task}
      - models/${item.task}/discounts
    outs:
      - results/${item.task}/evaluation.json

  score:
    desc: Test each pattern on the saved predictions.
    matrix:
      task: ${tasks}
    cmd: python stages/score.py ${item.task} ${seeds[0]}
    deps:
      - stamps/code/score.json
      - stamps/params/${item.task}/scoring.json
      - data/iid/${item.task}
      - data/ood/${item.task}
      - predictions/iid/${item.task}
      - predictions/ood/${item.task}
      - models/${item.task}/discounts
      - results/${item.task}/mined
    outs:
      - results/${item.task}/shortcuts

  export:
    matrix:
      task: ${tasks}
    cmd: python stages/export.py ${item.task} ${seeds[0]}
    deps:
      - stamps/code/export.json
      - stamps/params/${item.task}/export.json
      - models/${item.task}/runs/mos/seed-${seeds[0]}
      - models/${item.task}/discounts
    outs:
      - models/${item.task}/chosen

  report:
    cmd: python stages/report.py
    deps:
      - stamps/code/report.json
      - stamps/params
      - data/iid
      - data/ood
      - models
      - results
    outs:
      - reports/report.html
      - reports/report.md
      - reports/figures
      - reports/metrics.json: {cache: false}
      - reports/plots: {cache: false}

  publish:
    desc: Bring MLflow up to date, whether the stages above ran or came from the cache.
    cmd: python stages/publish.py
    always_changed: true
    deps:
      - reports/report.html

metrics:
  - reports/metrics.json

plots:
  - Accuracy:
      template: bar_horizontal
      x: accuracy
      y: {reports/plots/accuracy.csv: row}
  - Selection:
      template: bar_horizontal
      x: dev_loss
      y: {reports/plots/selection.csv: run}
