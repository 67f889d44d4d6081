# MNLI against HANS and ANLI, sized for 2 cores. Smaller encoders are at chance on HANS.
tasks: [mnli]
seeds: [0, 1, 2]

data:
  max_train_rows: 6000
  max_eval_rows: 3000

encoder:
  name: cross-encoder/nli-MiniLM2-L6-H768
  max_length: 128
  frozen_layers: 5

training:
  epochs: 3
  batch_size: 64
  learning_rate: 1.0e-4
  head_learning_rate: 1.0e-3

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods: {}

mining:
  examples: 100
  doublings: 0
  intervention_rows: 10

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them
