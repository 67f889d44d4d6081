# Stormfront against HateCheck, sized for 2 cores. It needs DATA=folder, and the rows are offensive.
tasks: [hate] # the names of cards in data/tasks
seeds: [0, 1, 2] # the first one also runs the sweep

data:
  max_train_rows: null
  max_eval_rows: null
  dev_fraction: 0.1
  separate_test: true

encoder:
  name: sentence-transformers/all-MiniLM-L6-v2
  max_length: 128
  frozen_layers: 0

training:
  epochs: 2
  batch_size: 32
  learning_rate: 1.0e-4
  head_learning_rate: null
  weight_decay: 0.01
  warmup_fraction: 0.1
  max_grad_norm: null
  gradient_checkpointing: false
  compile: false
  micro_batch_size: null
  balance_classes: true # a ninth of the rows are hateful

# K is chosen at alpha = 0, then alpha at that K, both by dev loss.
sweep:
  experts: [5, 10]
  alphas: [0, 1]

penalty:
  form: reference # or paper
  s: 8
  group_size: 32

# Baselines to run beside ERM and MoS, with their settings: {jtt: {}, group-dro: {}}
methods: {}

mining:
  examples: 100
  rule: null
  reduction: reference
  max_words: 8
  steps: 16
  doublings: 0
  tolerance: 0.1
  intervention_rows: 10
  min_rows: 10
  probed: 40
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
  remedy: auto # or one that docs/fix.md names, or none
  strength: 1.0 # how much of each cue's link with the label to take away
  epochs: null
  learning_rate: null

report:
  examples: false # the rows are offensive
  patterns: 10

compute:
  device: auto
  precision: auto
  devices: 1
  slurm: {minutes: 240, options: {}}

floors: {} # metrics below which `make ci` fails
ceilings: {} # and above which it does

overrides: {} # settings for one task
