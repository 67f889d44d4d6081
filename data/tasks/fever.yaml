description: Fact verification. Does the evidence support the claim, refute it, or say too little?
credit: FEVER (Thorne et al. 2018); CC BY-SA 3.0.
text: [claim, evidence]
labels: [SUPPORTS, REFUTES, NOT ENOUGH INFO]
favoured_label: SUPPORTS

# The words of denial that go most clearly with REFUTES in train.
cues:
  denial:
    in: claim
    words: [not, only, incapable, failed, refused, refuses, exclusively, never, zero, except, yet, unable, rarely, denied]

# To train on the files of Schuster et al. 2019, put them in data/fever/ and add `use: schuster` to both splits.
train:
  sources:
    download:
      hub: "copenlu/fever_gold_evidence:train"
      nested_item: {evidence: 2} # each piece of evidence is [page, line, sentence]
      drop_empty_texts: true
    offline:
      offline: fever/train.jsonl.gz
      label_names: [SUPPORTS, REFUTES] # so the task has two classes offline
    schuster: {file: data/fever/fever.train.jsonl, columns: {label: gold_label}}
dev:
  sources:
    download:
      hub: "copenlu/fever_gold_evidence:validation"
      nested_item: {evidence: 2}
      drop_empty_texts: true
    offline: {offline: fever/dev.jsonl.gz}
    schuster: {file: data/fever/fever.dev.jsonl, columns: {label: gold_label}}

# Neither set has NOT ENOUGH INFO, so that answer is always wrong on them.
ood:
  symmetric_v1:
    title: Symmetric v1
    credit: FEVER Symmetric (Schuster et al. 2019); CC BY-SA 3.0.
    labels: [SUPPORTS, REFUTES]
    sources:
      download:
        url: https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/master/symmetric_v0.1/fever_symmetric_generated.jsonl
        sha256: 83a4aac042192ebc159b4478dc5316f9e25094e41ddc97c3b1cea825ad2943eb
        columns: {evidence: evidence_sentence}
      offline:
        offline: fever_symmetric/fever_symmetric_generated.jsonl
        columns: {evidence: evidence_sentence}
  symmetric_v2:
    title: Symmetric v2
    credit: FEVER Symmetric (Schuster et al. 2019); CC BY-SA 3.0.
    labels: [SUPPORTS, REFUTES]
    sources:
      download:
        url: https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/master/symmetric_v0.2/fever_symmetric_test.jsonl
        sha256: b2ff560615bd3337c858bc5b09256d04f39aaa034aaae2351bb2d6345c110f83
      offline: {offline: fever_symmetric/fever_symmetric_test.jsonl}
