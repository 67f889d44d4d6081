# A synthetic task with planted shortcuts, on a 2-layer encoder. docs/params.md lists every key.
tasks: [demo] # the names of cards in data/tasks
seeds: [0, 1, 2] # the first one also runs the sweep

encoder:
  name: google/bert_uncased_L-2_H-128_A-2
  max_length: 128

training:
  epochs: 3
  batch_size: 32
  learning_rate: 3.0e-4

# K is chosen at alpha = 0, then alpha at that K, both by dev loss.
sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference # or paper
  s: 8

# Baselines to run beside ERM and MoS, with their settings: {jtt: {}, group-dro: {}}
methods: {}

mining:
  examples: 300

scoring:
  false_discovery_rate: 0.05
  min_support: 20

export:
  rule: mixture
