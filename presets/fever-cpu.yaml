# FEVER against Symmetric, with every baseline, on a sample that is sized for 2 cores.
tasks: [fever]
seeds: [0, 1, 2]

data:
  max_train_rows: 8000
  max_eval_rows: 3000

encoder:
  name: cross-encoder/nli-MiniLM2-L6-H768
  max_length: 128
  frozen_layers: 5

training:
  epochs: 2
  batch_size: 64
  learning_rate: 1.0e-4

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods:
  conf-reg: {shallow_rows: 500}
  jtt: {first_epochs: 1}
  risk: {dimensions: 30, penalty_weight: 0.009}
  eiil: {}
  bai: {}
  group-dro: {}
  reweight-crt: {}

mining:
  examples: 100
  doublings: 0
  intervention_rows: 10

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them
