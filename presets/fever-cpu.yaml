# FEVER against Symmetric, with every baseline, on a sample that is sized for 2 cores.
tasks: [fever]
seeds: [0, 1, 2]

data:
  max_train_rows: 3000
  max_eval_rows: 1000

encoder:
  name: google/bert_uncased_L-2_H-128_A-2
  max_length: 128

training:
  epochs: 2
  batch_size: 32
  learning_rate: 3.0e-4

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods:
  conf-reg: {shallow_rows: 300}
  jtt: {first_epochs: 1}
  risk: {dimensions: 30, penalty_weight: 0.009}
  eiil: {}
  bai: {}
  group-dro: {}
  reweight-crt: {}

mining:
  examples: 100

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them
