description: Sentiment, learned from tweets and tested on sentences of reviews.
credit: SemEval-2017 task 4 (Rosenthal et al. 2017), TweetEval (Barbieri et al. 2020); SemEval's and Twitter's terms.
text: [text]
labels: [negative, neutral, positive]

train:
  sources:
    download: {hub: "cardiffnlp/tweet_eval:sentiment:train"}
    offline: {offline: tweets/train.jsonl.gz}
dev:
  sources:
    download: {hub: "cardiffnlp/tweet_eval:sentiment:validation"}
    offline: {offline: tweets/dev.jsonl.gz}
test:
  sources:
    download: {hub: "cardiffnlp/tweet_eval:sentiment:test"}
    offline: {offline: tweets/test.jsonl.gz}

ood:
  dynasent:
    title: DynaSent reviews
    credit: DynaSent (Potts et al. 2021); CC BY 4.0.
    sources:
      download:
        url: https://raw.githubusercontent.com/cgpotts/dynasent/main/dynasent-v1.1.zip
        members:
          - dynasent-v1.1/dynasent-v1.1-round01-yelp-dev.jsonl
          - dynasent-v1.1/dynasent-v1.1-round01-yelp-test.jsonl
          - dynasent-v1.1/dynasent-v1.1-round02-dynabench-dev.jsonl
          - dynasent-v1.1/dynasent-v1.1-round02-dynabench-test.jsonl
        columns: {text: sentence, label: gold_label}
      offline: {offline: dynasent/dev_and_test.jsonl.gz}
