"""The rules that labelled tables must meet, as Great Expectations suites."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pessimix.data.dataset import Check, segment_columns, text_keys
from pessimix.data.rows import shorten
from pessimix.errors import PessimixError, warn
from pessimix.limits import MAX_CLASSES, MIN_CLASSES

# With more of its rows in train than this, a set measures memory.
MAX_LEAKED_FRACTION = 0.2
NO_LABEL = {"", "-", "-1"}
ITEMS_SHOWN = 5


@dataclass(frozen=True)
class Rule:
    name: str
    expectation: Any
    problem: str
    remedy: str
    tolerated: float = 0  # up to this fraction of rows, breaking the rule only warns


def validate(tables: dict[str, pd.DataFrame], sources: dict[str, str], labels: list[str]) -> list[Check]:
    """Return every check's result, or raise with all that failed. Row numbers come from the index."""
    for name, table in tables.items():
        _refuse_at_once(table, sources[name], labels, is_train=name == "train")
    batches = _batch_definition()
    examples = {name: _example_ids(table) for name, table in tables.items()}
    checks, failures = [], []
    for name, table in tables.items():
        rules = list(_rules(name, table, labels, sources.get("train") if "train" in tables else None))
        frame = _frame(table, examples[name], examples.get("train", []))
        for rule, result in zip(rules, _run_suite(batches, frame, rules), strict=True):
            if result.success:
                checks.append(Check(name, rule.name, "passed", f"{len(table):,} rows"))
                continue
            rows = result.result.get("unexpected_index_list", [])
            detail = _detail(rule, table, rows, labels)
            if rows and len(rows) <= rule.tolerated * len(table):
                checks.append(Check(name, rule.name, "warning", detail))
                warn(f"{sources[name]}: {detail}.")
            else:
                failures.append(f'{sources[name]} breaks the rule "{rule.name}": {detail}. {rule.remedy}')
    if failures:
        raise PessimixError("\n".join(failures))
    return checks


def _refuse_at_once(table: pd.DataFrame, source: str, labels: list[str], is_train: bool) -> None:
    """The mistakes that need no suite, and so no wait for Great Expectations to load."""
    if table.empty:
        raise PessimixError(
            f'{source} breaks the rule "has rows": it has none. Check that it is the right file.'
        )
    found = set(table["label"])
    if found <= NO_LABEL and not (found & set(labels) and len(set(labels) - NO_LABEL) > 0):
        raise PessimixError(
            f"{source} is unlabelled: every label is empty, - or -1. Use a split that has labels, or name "
            "another label column."
        )
    classes = [label for label in labels if label]
    if len(classes) > MAX_CLASSES:
        raise PessimixError(
            f"{source} has {len(classes):,} different labels, and the limit is {MAX_CLASSES}. Check that the "
            "label column is the right one, or merge rare classes."
        )
    if is_train and len(classes) < MIN_CLASSES:
        raise PessimixError(
            f"{source} has only the label {_quoted(classes)}, and a classifier needs at least {MIN_CLASSES} "
            "classes. Check that the label column is the right one."
        )


def _rules(name: str, table: pd.DataFrame, labels: list[str], train_source: str | None) -> Iterator[Rule]:
    import great_expectations.expectations as expect

    texts = segment_columns(table)
    classes = [label for label in labels if label]
    yield Rule(
        "columns",
        expect.ExpectTableColumnsToMatchSet(column_set=["text_a", "label"], exact_match=False),
        "a column is missing",
        "Give a text column and a label column.",
    )
    yield Rule("has rows", expect.ExpectTableRowCountToBeBetween(min_value=1), "it has none", "Add rows.")
    for column, which in zip(
        texts, ["first text", "second text"] if len(texts) > 1 else ["text"], strict=True
    ):
        yield Rule(
            f"no empty {which}",
            expect.ExpectColumnValueLengthsToBeBetween(column=column, min_value=1),
            f"the {which} is empty",
            "Fill in or remove those rows.",
        )
    yield Rule(
        "no empty label",
        expect.ExpectColumnValueLengthsToBeBetween(column="label", min_value=1),
        "the label is empty",
        "Label or remove those rows.",
    )
    yield Rule(
        "known labels",
        expect.ExpectColumnValuesToBeInSet(column="label", value_set=[*classes, ""]),
        "the label is unknown",
        f"Expected {_quoted(classes, 20)}. Mend those rows or, in a task card, use label_names or drop_labels.",
    )
    if name == "train":
        yield Rule(
            "every class in train",
            expect.ExpectColumnDistinctValuesToContainSet(column="label", value_set=classes),
            "a class has no rows",
            "Add rows of that class, or take it out of the labels.",
        )
    yield Rule(
        "no duplicates",
        expect.ExpectColumnValuesToBeUnique(column="example"),
        "the same text stands in another row",
        "",
        tolerated=1,
    )
    yield Rule(
        "one label for each text",
        expect.ExpectColumnValuesToBeBetween(column="labels_of_example", max_value=1),
        "the same text has another label in another row",
        "",
        tolerated=1,
    )
    if train_source and name != "train":
        yield Rule(
            "no leakage from train",
            expect.ExpectColumnValuesToBeBetween(column="in_train", max_value=0),
            f"the text is also in {train_source}",
            f"Above {MAX_LEAKED_FRACTION:.0%} its scores would mislead. Remove those rows from one file, or "
            "leave this set out to have one held out.",
            tolerated=MAX_LEAKED_FRACTION,
        )


def _example_ids(table: pd.DataFrame) -> list[str]:
    return ["\t".join(texts) for texts in zip(*text_keys(table), strict=True)]


def _frame(table: pd.DataFrame, examples: list[str], train_examples: list[str]) -> pd.DataFrame:
    """The table as the suite sees it: texts without outer spaces, and the columns that compare rows."""
    in_train = set(train_examples)
    frame = table[[*segment_columns(table), "label"]].reset_index(drop=True)
    frame = frame.assign(
        **{column: frame[column].str.strip() for column in segment_columns(table)},
        example=pd.factorize(pd.Series(examples, dtype=object))[0],
        in_train=[int(example in in_train) for example in examples],
    )
    return frame.assign(labels_of_example=frame.groupby("example")["label"].transform("nunique"))


def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("tables").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("whole")


def _run_suite(batches: Any, frame: pd.DataFrame, rules: list[Rule]) -> list[Any]:
    import great_expectations as gx

    for rule in rules:
        rule.expectation.meta = {"rule": rule.name}
    suite = gx.ExpectationSuite(name="table", expectations=[rule.expectation for rule in rules])
    outcome = batches.get_batch({"dataframe": frame}).validate(suite, result_format="COMPLETE")
    results = {result.expectation_config.meta["rule"]: result for result in outcome.results}
    for name, result in results.items():
        if not result.success and not result.result:  # a suite records a crash as a failure of the data
            raise RuntimeError(f'The rule "{name}" could not be checked: {result.exception_info}')
    return [results[rule.name] for rule in rules]


def _detail(rule: Rule, table: pd.DataFrame, rows: list[int], labels: list[str]) -> str:
    if not rows:
        absent = [label for label in labels if label and label not in set(table["label"])]
        return f"{rule.problem} ({_quoted(absent)})"
    numbers = ", ".join(map(str, table.index[rows[:ITEMS_SHOWN]])) + ", …" * (len(rows) > ITEMS_SHOWN)
    detail = f"{rule.problem} in {len(rows):,} of {len(table):,} rows (row{'s' * (len(rows) > 1)} {numbers})"
    if rule.name == "known labels":
        detail += f", namely {_quoted(table['label'].iloc[rows].unique().tolist())}"
    return detail


def _quoted(names: Sequence[str], most: int = ITEMS_SHOWN) -> str:
    return ", ".join(f'"{shorten(name)}"' for name in names[:most]) + ", …" * (len(names) > most)
