description: Paraphrase detection. Do two questions ask the same thing?
credit: Quora Question Pairs (Iyer et al. 2017); Quora's terms of service.
text: [question1, question2]
labels: [not_duplicate, duplicate]
favoured_label: duplicate

cues:
  overlap: {feature: high_overlap}

train:
  sources:
    download: {hub: "nyu-mll/glue:qqp:train", drop_empty_texts: true}
    offline: {offline: qqp/train.jsonl.gz}
dev:
  sources:
    download: {hub: "nyu-mll/glue:qqp:validation", drop_empty_texts: true}
    offline: {offline: qqp/dev.jsonl.gz}

ood:
  paws_qqp:
    title: PAWS-QQP
    credit: PAWS (Zhang et al. 2019); Quora's terms of service.
    sources:
      download: # a third party's copy: officially the set is rebuilt from Quora's file
        url: https://raw.githubusercontent.com/uds-lsv/llmft/3acc3894fa4111d9155190a98a147e3e664ff3da/data/paws_qqp/dev_and_test.tsv
        sha256: f65890ccffd7a6432520c009dd3e5c03a96205c80a8f89b04bb58f44c1f35c8f
        columns: &paws_columns {question1: sentence1, question2: sentence2}
        label_names: &paws_labels {0: not_duplicate, 1: duplicate}
        quoting: none
        bytes_literals: true
      offline:
        offline: paws_qqp/dev_and_test.tsv
        columns: *paws_columns
        label_names: *paws_labels
        quoting: none
        bytes_literals: true
  paws_wiki:
    title: PAWS-Wiki
    credit: PAWS (Zhang et al. 2019); free for any use, with Google LLC acknowledged as the source.
    sources:
      download:
        hub: "google-research-datasets/paws:labeled_final:validation"
        columns: *paws_columns
        label_names: *paws_labels
      offline:
        offline: paws_wiki/dev.tsv
        columns: *paws_columns
        label_names: *paws_labels
        quoting: none
