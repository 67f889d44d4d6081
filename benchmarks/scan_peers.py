"""What Deepchecks' text checks and cleanlab's Datalab name on the tables that the scan is measured on.

python benchmarks/scan_peers.py tables DATA FOLDER     in the project's environment
python benchmarks/scan_peers.py deepchecks FOLDER      in one with deepchecks[nlp]
python benchmarks/scan_peers.py cleanlab FOLDER        in one with cleanlab[datalab]

docs/results.md has the versions. Each function imports what only its own environment has, before it starts the clock.
"""

import os
import sys
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd

TOKENIZER = "google/bert_uncased_L-2_H-128_A-2"  # it has the vocabulary of Deepchecks' default, bert-base-uncased
# Deepchecks' built-in properties that need no download.
PROPERTIES = [
    "Text Length", "Average Word Length", "Max Word Length", "% Special Characters", "% Punctuation", "Sentiment",
    "Subjectivity", "URLs Count", "Unique URLs Count", "Email Addresses Count", "Unique Email Addresses Count",
    "Reading Time",
]  # fmt: skip


def write_tables(data: Path, folder: Path) -> None:
    from source_tables import source_tables

    tables = {name: source_tables(name, data, 0)["train"] for name in ("sentiment", "abuse", "empty_cells")}
    tables |= {f"{name}_dropped": table.drop(columns="source") for name, table in tables.items()}
    tables["hc3"] = pd.read_json(data / "hc3/long.jsonl.gz", lines=True, dtype=False)
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_json(folder / f"{name}.jsonl", orient="records", lines=True)


def deepchecks(table: pd.DataFrame) -> tuple[float, list[str]]:
    os.environ["DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY"] = "1"
    from deepchecks.nlp import TextData
    from deepchecks.nlp.suites import data_integrity
    from deepchecks.nlp.utils import text_properties
    from deepchecks.tabular import Dataset
    from deepchecks.tabular.checks import FeatureLabelCorrelation
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    start = time.process_time()
    column = {"metadata": table[["source"]], "categorical_metadata": ["source"]} if "source" in table else {}
    rows = TextData(table["text"].tolist(), label=table["label"].tolist(), task_type="text_classification", **column)
    # Whatever the properties, it would download a language detector and NLTK's stop words. These rows are English.
    with (
        patch.multiple(text_properties, get_fasttext_model=lambda **_: None, language=lambda text: "en"),
        patch("nltk.download", lambda *_, **__: False),
    ):
        rows.calculate_builtin_properties(include_properties=PROPERTIES)
        suite = data_integrity(tokenizer=tokenizer).run(rows, with_display=False)
    seconds = time.process_time() - start

    failed = [(check.get_header(), check.conditions_results) for check in suite.get_not_passed_checks()]
    named = [f"not passed: {header}: {condition.details}" for header, some in failed for condition in some]
    not_run = [check.get_header() for check in suite.get_not_ran_checks()]
    named += [f"not run: {header}" for header in not_run if not header.endswith("Test Dataset")]
    values = {check.get_header(): check.value for check in suite.results if hasattr(check, "value")}
    named.append(f"predictive power: {pd.Series(values['Property-Label Correlation']).nlargest(3).round(2).to_dict()}")
    named.append(f"frequent substrings: {list(values['Frequent Substrings'].get('Text', {}).values())}")
    if column:  # no text check relates metadata to the label, but this tabular one does
        dataset = Dataset(table[["source", "label"]], label="label", cat_features=["source"])
        check = FeatureLabelCorrelation(random_state=0).add_condition_feature_pps_less_than()
        result = check.run(dataset, with_display=False)
        named.append(f"tabular check: {result.value['source']:.2f}, passed: {result.passed_conditions()}")
    return seconds, named


def cleanlab(table: pd.DataFrame) -> tuple[float, list[str]]:
    from cleanlab import Datalab
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    start = time.process_time()
    tfidf = TfidfVectorizer(min_df=2).fit_transform(table["text"])
    features = TruncatedSVD(128, random_state=0).fit_transform(tfidf)
    probabilities = cross_val_predict(LogisticRegression(max_iter=1000), tfidf, table["label"], method="predict_proba")
    lab = Datalab(table.to_dict("list"), label_name="label", verbosity=0)
    lab.find_issues(features=features, pred_probs=probabilities)
    seconds = time.process_time() - start

    named = [f"rows flagged: {lab.get_issue_summary().set_index('issue_type')['num_issues'].to_dict()}"]
    if "source" in table:  # it reads no other column, but takes one as the slices in which to look for a weak group
        slices = {"underperforming_group": {"cluster_ids": pd.factorize(table["source"])[0]}}
        lab.find_issues(features=features, pred_probs=probabilities, issue_types=slices)
        weak = lab.get_issues("underperforming_group")["is_underperforming_group_issue"]
        named.append(f"underperforming sources: {sorted(set(table['source'][weak]))}")
    return seconds, named


def main(tool: str, *paths: str) -> None:
    if tool == "tables":
        write_tables(*map(Path, paths))
        return
    for file in sorted(Path(paths[0]).glob("*.jsonl")):
        table = pd.read_json(file, lines=True, dtype=False)
        seconds, named = {"deepchecks": deepchecks, "cleanlab": cleanlab}[tool](table)
        print(f"{file.stem}: {len(table)} rows, {seconds:.1f} CPU seconds", *named, sep="\n  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
