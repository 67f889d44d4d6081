# The published settings of Honda et al.: Table 1 on BERT-base. It needs a GPU.
tasks: [mnli, qqp, fever]
seeds: [0, 1, 2, 3, 4]

data:
  separate_test: false # the paper chooses and reports on all of dev

encoder:
  name: google-bert/bert-base-uncased
  max_length: 128

training:
  epochs: 10
  batch_size: 64
  learning_rate: 2.0e-5
  weight_decay: 0.01
  warmup_fraction: 0.1

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods:
  conf-reg: {}
  jtt: {}
  risk: {}
  eiil: {}
  bai: {}
  group-dro: {}
  reweight-crt: {}

mining:
  examples: 1000

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them

overrides:
  mnli:
    methods:
      bai: {search_steps: 3000}
  qqp:
    methods:
      conf-reg: {shallow_rows: 500}
      risk: {dimensions: 16, penalty_weight: 0.025}
  fever:
    methods:
      conf-reg: {shallow_rows: 500}
      risk: {dimensions: 30, penalty_weight: 0.009}
      bai: {fine_penalty_weight: 1.0e+5}
