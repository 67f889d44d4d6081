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

# Stormfront is published as a file for each sentence, so it has no download. To make these files (not exercised):
# 1. Clone the GitHub repository Vicomtech/hate-speech-dataset, at commit b802137e8314c38a8d4faa965f9908d6c8e7a84d.
# 2. For each row of annotations_metadata.csv, read the sentence from the file in all_files/ that file_id names.
# 3. Keep the rows labelled as hate or as no hate, and name those labels hateful and non-hateful.
# 4. Split by post, so that a post's sentences stay together, and write `text` and `label` as JSON lines.
# The published figures are from 7,415, 1,153 and 1,956 rows, 11% of them hateful. Another split will differ somewhat.
# A data folder replaces HateCheck's download too, so put its rows there, under the column names on the left below.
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
