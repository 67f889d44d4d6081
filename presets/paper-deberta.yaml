# The published settings of Honda et al.: Table 2's rows on DeBERTa-v3-large. It needs a GPU.
tasks: [mnli]
seeds: [0, 1, 2, 3, 4]

data:
  separate_test: false # the paper chooses and reports on all of dev

encoder:
  name: microsoft/deberta-v3-large
  max_length: 128

training:
  epochs: 10
  batch_size: 64
  learning_rate: 5.0e-6
  weight_decay: 0.01
  warmup_fraction: 0.1
  max_grad_norm: 1.0

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods: {}

mining:
  examples: 1000

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them
