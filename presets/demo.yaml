# A synthetic task with planted shortcuts, on a 2-layer encoder. docs/params.md lists every key.
tasks: [demo] # the names of cards in data/tasks
seeds: [0] # list more to see the spread; the first one also runs the sweep

data:
  max_train_rows: null
  max_eval_rows: null
  dev_fraction: 0.1
  separate_test: true

encoder:
  name: google/bert_uncased_L-2_H-128_A-2
  max_length: 128
  frozen_layers: 0

training:
  epochs: 3
  batch_size: 32
  learning_rate: 3.0e-4
  head_learning_rate: null
  weight_decay: 0.01
  warmup_fraction: 0.1
  max_grad_norm: null
  gradient_checkpointing: false
  compile: false
  micro_batch_size: null
  balance_classes: false

# K is chosen at alpha = 0, then alpha at that K, both by dev loss.
sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference # or paper
  s: 8
  group_size: 32

# Baselines to run beside ERM and MoS, with their settings: {jtt: {}, group-dro: {}}
methods: {}

mining:
  examples: 300
  rule: null
  reduction: reference
  max_words: 8
  steps: 16
  doublings: 1
  tolerance: 0.1
  intervention_rows: 20
  min_rows: 10
  probed: 150
  probe_rows: 40
  scan_rows: 5000
  seed: 0

scoring:
  false_discovery_rate: 0.05
  min_support: 20
  min_counter_examples: 10
  min_pull: 0.0
  ordered: false
  max_retention: 0.5
  min_probe_effect: 0.02
  pull_that_matters: 0.05
  poster_generality: 0.5
  poster_iid_accuracy: 0.7
  poster_delta: -0.05
  poster_support: 100

budget: 1 # points of dev accuracy that a recommended model may cost, unless it is fixed
tolerance: 2 # points that a class, cue or group may lose to the plain classifier

export:
  method: auto # the recommended model; or fixed, mos, erm, or any of `methods`
  rule: auto
  # For two classes: a label, and one target for it on dev.
  threshold: {positive: null, min_recall: null, min_precision: null, max_false_positive_rate: null}
  registered_name: null # in MLflow; by default the task's

# Removes the card's cues, and the shortcuts that its diagnosis set confirms.
fix:
  remedy: scramble # or auto, another that docs/fix.md names, or none
  strength: 1.0 # how much of each cue's link with the label to take away
  epochs: null
  learning_rate: null

report:
  examples: true
  patterns: 10

compute:
  device: auto
  precision: auto
  devices: 1
  slurm: {minutes: 240, options: {}}

floors: {} # metrics below which `make ci` fails
ceilings: {} # and above which it does

overrides: {} # settings for one task
