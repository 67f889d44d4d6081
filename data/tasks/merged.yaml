description: >-
  Sentiment, on real rows that are drawn so that their source is a shortcut: nine in ten tweets are negative, and nine
  in ten review sentences are positive.
credit: &credit >-
  SemEval-2017 task 4 (Rosenthal et al. 2017), TweetEval (Barbieri et al. 2020); SemEval's and Twitter's terms.
  DynaSent (Potts et al. 2021); CC BY 4.0.
text: [text]
labels: [negative, positive]

cues:
  source: {column: source}

train:
  merge:
    tweets:
      take: {negative: 2250, positive: 250}
      sources:
        download: {hub: "cardiffnlp/tweet_eval:sentiment:train"}
        offline: {offline: tweets/train.jsonl.gz}
    reviews:
      take: {negative: 250, positive: 2250}
      sources: &reviews
        download:
          url: https://raw.githubusercontent.com/cgpotts/dynasent/main/dynasent-v1.1.zip
          members:
            - dynasent-v1.1/dynasent-v1.1-round01-yelp-dev.jsonl
            - dynasent-v1.1/dynasent-v1.1-round01-yelp-test.jsonl
            - dynasent-v1.1/dynasent-v1.1-round02-dynabench-dev.jsonl
            - dynasent-v1.1/dynasent-v1.1-round02-dynabench-test.jsonl
          columns: {text: sentence, label: gold_label}
        offline: {offline: dynasent/dev_and_test.jsonl.gz}

ood:
  even:
    title: Even rows
    credit: *credit
    note: Each source has as many rows of one label as of the other.
    groups: [source]
    merge:
      tweets:
        take: {negative: -500, positive: -500}
        sources:
          download: {hub: "cardiffnlp/tweet_eval:sentiment:train"}
          offline: {offline: tweets/train.jsonl.gz}
      reviews:
        take: {negative: -500, positive: -500} # from the end, so that none is a training row
        sources: *reviews
