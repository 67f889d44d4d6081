description: >-
  Hate speech in forum sentences. A model can take a group's name for abuse, and then flags harmless mentions of it.
  The rows are offensive.
credit: Stormfront sentences, labelled for de Gibert et al. (2018); CC BY-SA 3.0 ES.
text: [text]
labels: [non-hateful, hateful]
favoured_label: hateful

cues:
  groups: [
    jew, jews, jewish, muslim, muslims, islam, black, blacks, white, whites, gay, gays, homosexual, homosexuals, lesbian,
    women, woman, immigrants, immigrant, asian, asians, african, africans, mexican, mexicans, arab, arabs, trans, disabled,
  ]

# Stormfront is published as a file for each sentence, so it has no download. docs/task-cards.md says how to make these.
train: {offline: stormfront/train.jsonl.gz}
dev: {offline: stormfront/dev.jsonl.gz}
test: {offline: stormfront/test.jsonl.gz}

ood:
  hatecheck:
    title: HateCheck
    credit: HateCheck (Röttger et al. 2021); CC BY 4.0.
    groups: [target, functionality]
    cluster: template
    sources:
      download:
        url: https://raw.githubusercontent.com/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612/test_suite_cases.csv
        sha256: ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf
        columns: {text: test_case, label: label_gold, target: target_ident, template: templ_id}
      offline: {offline: hatecheck/test.jsonl.gz}
