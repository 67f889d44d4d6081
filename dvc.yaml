# Each stage lists the params that it reads. It also depends on small files under stamps/, in which `stamp` records
# what DVC cannot see: a task's overrides, its card and local files, and the package's code.
stages:
  stamp:
    desc: Check params.yaml and the cards, before any work.
    cmd: python stages/stamp.py --layout 2
    always_changed: true
    params:
      - params.yaml: # all of it
    outs:
      - stamps/params: {cache: false}
      - stamps/code: {cache: false}
      - stamps/iid: {cache: false}
      - stamps/diagnosis: {cache: false}

  stamp_ood:
    desc: OOD data has its own stages and folders, so no path leads from it to a model.
    cmd: python stages/stamp_ood.py
    always_changed: true
    params: [tasks]
    outs:
      - stamps/ood: {cache: false}

  download:
    matrix: &each_task_and_kind
      task: ${tasks}
      kind: [iid, diagnosis, ood]
    cmd: python stages/download.py ${item.task} ${item.kind}
    deps:
      - stamps/code/download.json
      - stamps/${item.kind}/${item.task}.json
    outs:
      - data/raw/${item.kind}/${item.task}

  validate:
    matrix: *each_task_and_kind
    cmd: python stages/validate.py ${item.task} ${item.kind}
    params: [data]
    deps:
      - stamps/code/validate.json
      - stamps/params/${item.task}/data.json
      - stamps/${item.kind}/${item.task}.json
      - data/raw/${item.kind}/${item.task}
    outs:
      - data/${item.kind}/${item.task}

  encode:
    desc: Tokenise, and run any frozen layers, once for all runs.
    matrix:
      task: ${tasks}
      kind: [iid, ood]
    cmd: python stages/encode.py ${item.task} ${item.kind}
    params: [encoder, compute.precision]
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
    params: &mos_params [training, penalty, compute.devices, compute.precision]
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
    params: [sweep.experts]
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
    params: *mos_params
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
    params: [sweep.alphas]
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
    params: *mos_params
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
    params: *mos_params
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
    params: [training, compute.devices, compute.precision]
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
    params: [training, "methods.${item.method}", compute.devices, compute.precision]
    deps:
      - stamps/code/train.json
      - stamps/params/${item.task}/training.json
      - stamps/params/${item.task}/methods/${item.method}.json
      - data/encoded/iid/${item.task}/train
      - data/encoded/iid/${item.task}/dev
      - models/${item.task}/runs/erm/seed-${item.seed}
    outs:
      - models/${item.task}/runs/${item.method}/seed-${item.seed}

  choose_model:
    desc: The runs of export.method, or of MoS. The first seed's is audited, and each seed's is fixed.
    matrix:
      task: ${tasks}
    cmd: python stages/choose.py ${item.task} model
    params: [export.method, seeds]
    deps:
      - stamps/code/choose.json
      - stamps/params/${item.task}/method.json
      - models/${item.task}/runs
    outs:
      - models/${item.task}/choices/model.json
      - models/${item.task}/choices/seeds

  choose_cues:
    desc: The card's cues, and the shortcuts that an audit on dev against the card's diagnosis set confirms.
    matrix:
      task: ${tasks}
    cmd: python stages/choose_cues.py ${item.task}
    params: [mining, scoring, compute.precision]
    deps:
      - stamps/code/choose_cues.json
      - stamps/params/${item.task}/cues.json
      - stamps/params/${item.task}/mining.json
      - stamps/params/${item.task}/scoring.json
      - data/iid/${item.task}
      - data/diagnosis/${item.task}
      - models/${item.task}/choices/model.json
    outs:
      - models/${item.task}/choices/cues.json
      - results/${item.task}/diagnosis

  fix:
    desc: Remove those cues from each seed's model. With no cues, this and the other stages of the fix do nothing.
    matrix:
      task: ${tasks}
      seed: ${seeds}
    cmd: python stages/fix.py ${item.task} ${item.seed}
    params: [fix, compute.precision]
    deps:
      - stamps/code/fix.json
      - stamps/params/${item.task}/fix.json
      - data/iid/${item.task}
      - models/${item.task}/choices/seeds/seed-${item.seed}.json
      - models/${item.task}/choices/cues.json
    outs:
      - models/${item.task}/fixed/seed-${item.seed}

  predict:
    desc: One seed's ERM, MoS and ablation, in one process.
    matrix:
      task: ${tasks}
      seed: ${seeds}
      kind: [iid, ood]
    cmd: python stages/predict.py ${item.task} ${item.kind} --seed ${item.seed} --model erm --model mos --model ablation
    params: [compute.precision]
    deps:
      - stamps/code/predict.json
      - data/encoded/${item.kind}/${item.task}
      - models/${item.task}/runs/erm/seed-${item.seed}
      - models/${item.task}/runs/mos/seed-${item.seed}
      - models/${item.task}/runs/ablation/seed-${item.seed}
    outs:
      - predictions/${item.kind}/${item.task}/erm/seed-${item.seed}
      - predictions/${item.kind}/${item.task}/mos/seed-${item.seed}
      - predictions/${item.kind}/${item.task}/ablation/seed-${item.seed}

  predict_method:
    matrix:
      task: ${tasks}
      method: ${methods}
      seed: ${seeds}
      kind: [iid, ood]
    cmd: python stages/predict.py ${item.task} ${item.kind} --seed ${item.seed} --model ${item.method}
    params: [compute.precision]
    deps:
      - stamps/code/predict.json
      - data/encoded/${item.kind}/${item.task}
      - models/${item.task}/runs/${item.method}/seed-${item.seed}
    outs:
      - predictions/${item.kind}/${item.task}/${item.method}/seed-${item.seed}

  predict_fixed:
    matrix:
      task: ${tasks}
      seed: ${seeds}
      kind: [iid, ood]
    cmd: python stages/predict.py ${item.task} ${item.kind} --seed ${item.seed} --model fixed
    params: [compute.precision]
    deps:
      - stamps/code/predict.json
      - data/encoded/${item.kind}/${item.task}
      - models/${item.task}/fixed/seed-${item.seed}
    outs:
      - predictions/fixed/${item.task}/${item.kind}/seed-${item.seed}

  calibrate:
    desc: Set the budgeted rule of ERM, MoS and the exported method, on train and dev.
    matrix:
      task: ${tasks}
    cmd: python stages/calibrate.py ${item.task}
    params: [budget, export.method, seeds]
    deps:
      - stamps/code/calibrate.json
      - stamps/params/runs.json
      - stamps/params/${item.task}/method.json
      - stamps/params/${item.task}/encoder.json
      - stamps/params/${item.task}/budget.json
      - data/iid/${item.task}
      - predictions/iid/${item.task}
    outs:
      - models/${item.task}/discounts

  recommend:
    desc: The plain classifier, unless another model shows a benefit on dev or the diagnosis set.
    matrix:
      task: ${tasks}
    cmd: python stages/recommend.py ${item.task}
    params: [budget, seeds]
    deps:
      - stamps/code/recommend.json
      - stamps/params/runs.json
      - stamps/params/${item.task}/budget.json
      - stamps/params/${item.task}/named_cues.json
      - data/iid/${item.task}
      - data/diagnosis/${item.task}
      - predictions/iid/${item.task}
      - predictions/fixed/${item.task}/iid
      - models/${item.task}/choices/cues.json
      - models/${item.task}/discounts
      - models/${item.task}/fixed
    outs:
      - models/${item.task}/choices/recommendation.json

  mine:
    desc: Find the patterns that the chosen model uses, on in-distribution rows.
    matrix:
      task: ${tasks}
    cmd: python stages/mine.py ${item.task} ${seeds[0]}
    params: [mining, export.method, compute.precision]
    deps:
      - stamps/code/mine.json
      - stamps/params/${item.task}/mining.json
      - data/iid/${item.task}
      - models/${item.task}/choices/model.json
    outs:
      - results/${item.task}/mined

  mine_fixed:
    matrix:
      task: ${tasks}
    cmd: python stages/mine_fixed.py ${item.task} ${seeds[0]}
    params: [mining, compute.precision]
    deps:
      - stamps/code/mine_fixed.json
      - stamps/params/${item.task}/mining.json
      - data/iid/${item.task}
      - models/${item.task}/fixed/seed-${seeds[0]}
    outs:
      - results/${item.task}/mined_fixed

  evaluate:
    matrix:
      task: ${tasks}
    cmd: python stages/evaluate.py ${item.task}
    params: [tolerance, export, seeds]
    deps:
      - stamps/code/evaluate.json
      - stamps/params/runs.json
      - stamps/params/${item.task}/favoured_label.json
      - stamps/params/${item.task}/named_cues.json
      - stamps/params/${item.task}/tolerance.json
      - stamps/params/${item.task}/export.json
      - data/iid/${item.task}
      - data/ood/${item.task}
      - predictions/iid/${item.task}
      - predictions/ood/${item.task}
      - predictions/fixed/${item.task}
      - models/${item.task}/discounts
      - models/${item.task}/fixed
      - models/${item.task}/choices/cues.json
      - models/${item.task}/choices/recommendation.json
    outs:
      - results/${item.task}/evaluation.json

  score:
    desc: Test each pattern of the chosen model and of the fixed one, on the saved predictions.
    matrix:
      task: ${tasks}
    cmd: python stages/score.py ${item.task} ${seeds[0]}
    params: [scoring, export.method]
    deps:
      - stamps/code/score.json
      - stamps/params/${item.task}/scoring.json
      - data/iid/${item.task}
      - data/ood/${item.task}
      - predictions/iid/${item.task}
      - predictions/ood/${item.task}
      - predictions/fixed/${item.task}
      - models/${item.task}/discounts
      - models/${item.task}/choices/model.json
      - models/${item.task}/fixed/seed-${seeds[0]}
      - results/${item.task}/mined
      - results/${item.task}/mined_fixed
    outs:
      - results/${item.task}/shortcuts
      - results/${item.task}/shortcuts_fixed

  export:
    matrix:
      task: ${tasks}
    cmd: python stages/export.py ${item.task} ${seeds[0]}
    params: [export]
    deps:
      - stamps/code/export.json
      - stamps/params/${item.task}/export.json
      - models/${item.task}/choices/model.json
      - models/${item.task}/choices/recommendation.json
      - models/${item.task}/discounts
      - models/${item.task}/fixed/seed-${seeds[0]}
    outs:
      - models/${item.task}/chosen

  report:
    cmd: python stages/report.py
    params: [report, budget, export, floors, ceilings]
    deps:
      - stamps/code/report.json
      - stamps/params
      - data/iid
      - data/diagnosis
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
