"""Prediction by an exported model, against transformers' pipeline on the same trained classifier and rows.

python benchmarks/serving.py tweets/test.jsonl.gz [--model NAME] [--rows 500]

Rows whose label the model lacks are left out.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from harness import median_seconds, seconds

import pessimix
from pessimix.serving.runner import OnnxRunner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    stock = transformers.pipeline("text-classification", options.model, device="cpu")
    labels = [label.lower() for label in stock.model.config.id2label.values()]
    table = pd.read_json(options.data, lines=True).query("label in @labels").head(options.rows)
    texts, exported = table["text"].tolist(), pessimix.export(stock, int8=True)
    runner, answers = OnnxRunner(exported.graph, exported.tokenizer, torch.get_num_threads()), {}

    def by_pipeline(batch_size: int) -> list[str]:
        return [answer["label"].lower() for answer in stock(texts, batch_size=batch_size)]

    def by_onnx() -> list[str]:
        return [labels[number] for number in runner.answer([(text,) for text in texts])[1]]

    runs = {"pipeline": partial(by_pipeline, 1), "pipeline, batch 32": partial(by_pipeline, 32), "int8 ONNX": by_onnx}

    def timed(name: str) -> float:
        return seconds(lambda: answers.update({name: np.array(runs[name]())}))

    times = median_seconds({name: partial(timed, name) for name in runs}, options.rounds)
    print(f"{exported} {len(texts)} rows, on {torch.get_num_threads()} thread(s)")
    for name, time in times.items():
        accuracy, changed = np.mean(answers[name] == table["label"]), np.sum(answers[name] != answers["pipeline"])
        speed = f"{len(texts) / time:.1f} rows/s, int8 is {time / times['int8 ONNX']:.1f}×"
        print(f"{name}: {speed}; accuracy {accuracy:.1%}, {changed} answers changed")


if __name__ == "__main__":
    main()
