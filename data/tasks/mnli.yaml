description: Natural language inference. Does the premise entail the hypothesis, contradict it, or neither?
credit: MultiNLI (Williams et al. 2018); OANC licence and mixed Creative Commons licences.
text: [premise, hypothesis]
labels: [entailment, neutral, contradiction]
favoured_label: entailment

cues:
  overlap: {feature: high_overlap}

train:
  sources:
    download: {hub: "nyu-mll/glue:mnli:train"}
    offline: {offline: mnli/train.jsonl.gz}
dev:
  sources:
    download: {hub: "nyu-mll/glue:mnli:validation_matched"}
    offline: {offline: mnli/dev_matched.jsonl.gz}

ood:
  hans:
    title: HANS
    credit: HANS (McCoy et al. 2019); MIT licence.
    labels: [entailment, non-entailment]
    label_map: {entailment: entailment, neutral: non-entailment, contradiction: non-entailment}
    groups: [heuristic, subcase]
    sources:
      download:
        url: https://raw.githubusercontent.com/tommccoy1/hans/master/heuristics_evaluation_set.txt
        columns: {premise: sentence1, hypothesis: sentence2, label: gold_label}
        quoting: none
      offline: {offline: hans/eval.jsonl.gz}
  anli:
    title: ANLI
    credit: Adversarial NLI (Nie et al. 2020); CC BY-NC 4.0.
    sources:
      download: {hub: "facebook/anli:dev_r1+dev_r2+dev_r3+test_r1+test_r2+test_r3"}
      offline: {offline: anli/dev_and_test.jsonl.gz}
