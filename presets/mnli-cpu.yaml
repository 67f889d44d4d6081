# MNLI against HANS and ANLI, sized for 2 cores. An encoder this small is at chance on both.
tasks: [mnli]
seeds: [0, 1, 2]

data:
  max_train_rows: 42000

encoder:
  name: google/bert_uncased_L-2_H-128_A-2
  max_length: 128

training:
  epochs: 1
  batch_size: 32
  learning_rate: 3.0e-4

sweep:
  experts: [5, 10, 15]
  alphas: [0, 0.5, 1]

penalty:
  form: reference
  s: 8
  group_size: 32

methods: {}

mining:
  examples: 300

report:
  examples: false # these data sets' licences do not let a report that gets passed around quote them
