"""The rules that labelled tables must meet, as Great Expectations suites."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pessimix.data.dataset import SEGMENT_COLUMNS, Check, segment_columns, text_keys
from pessimix.data.rows import option, shorten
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
    classes = [label for label in labels if label]
    for name, table in tables.items():
        if "label" in table and len(table):
            _refuse_at_once(table, sources[name], classes, is_train=name == "train")
    batches = _batch_definition()

    def apply(rules: dict[str, list[Rule]], frames: dict[str, pd.DataFrame]) -> list[Check]:
        checks, failures = [], []
        for name, table in tables.items():
            for rule, result in zip(rules[name], _run_suite(batches, frames[name], rules[name]), strict=True):
                if result.success:
                    checks.append(Check(name, rule.name, "passed", f"{len(table):,} rows"))
                    continue
                count = result.result.get("unexpected_count", 0)
                detail = _detail(rule, table, count, result.result.get("partial_unexpected_index_list", []))
                if 0 < count <= rule.tolerated * len(table):
                    checks.append(Check(name, rule.name, "warning", detail))
                    warn(f"{sources[name]}: {detail}.")
                else:
                    failures.append(f'{sources[name]} breaks the rule "{rule.name}": {detail}. {rule.remedy}')
        if failures:
            raise PessimixError("\n".join(failures))
        return checks

    # The shape comes first, since rules about rows pass on a table that has none.
    has_pairs = any("text_b" in table for table in tables.values())
    shape_checks = apply({name: _shape_rules(has_pairs) for name in tables}, tables)
    train_source = sources["train"] if "train" in tables else None
    rules = {name: list(_row_rules(name, table, classes, train_source)) for name, table in tables.items()}
    return shape_checks + apply(rules, _frames(tables))


def _refuse_at_once(table: pd.DataFrame, source: str, classes: list[str], is_train: bool) -> None:
    """The mistakes that need no suite, and so no wait for Great Expectations to load."""
    found = set(table["label"])
    # -1 may also be a true class, as in -1, 0, 1.
    if found <= NO_LABEL and (found.isdisjoint(classes) or set(classes) <= NO_LABEL):
        raise PessimixError(
            f"{source} is unlabelled: every label is empty, - or -1. Use a split that has labels, or name "
            "another label column."
        )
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


def _shape_rules(has_pairs: bool) -> list[Rule]:
    import great_expectations.expectations as expect

    columns = [*SEGMENT_COLUMNS[: 1 + has_pairs], "label"]
    return [
        Rule(
            "columns",
            expect.ExpectTableColumnsToMatchSet(column_set=columns, exact_match=False),
            f"it lacks one of {', '.join(columns)}",
            "Give every set the same text columns and a label column.",
        ),
        Rule(
            "has rows",
            expect.ExpectTableRowCountToBeBetween(min_value=1),
            "it has none",
            "Check that it is the right file.",
        ),
    ]


def _row_rules(name: str, table: pd.DataFrame, classes: list[str], train_source: str | None) -> Iterator[Rule]:
    import great_expectations.expectations as expect

    texts = segment_columns(table)
    found = table["label"].unique().tolist()
    for column, which in zip(texts, ["first text", "second text"] if len(texts) > 1 else ["text"], strict=True):
        yield Rule(
            f"no empty {which}",
            expect.ExpectColumnValueLengthsToBeBetween(column=column, min_value=1),
            f"the {which} is empty",
            f"Fill in or remove those rows. From a file, {option('drop_empty')} leaves them out.",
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
        f"the label is unknown ({_quoted([label for label in found if label not in ('', *classes)])})",
        f"Expected {_quoted(classes, 20)}. Mend those rows or, in a task card, use label_names or drop_labels.",
    )
    if name == "train":
        yield Rule(
            "every class in train",
            expect.ExpectColumnDistinctValuesToContainSet(column="label", value_set=classes),
            f"no row has the label {_quoted([label for label in classes if label not in found])}",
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


def _frames(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables as the suites see them: texts without outer spaces, and columns that compare rows."""
    ids: dict[object, int] = {}
    # An empty text breaks a rule of its own, and is no copy of another.
    examples = {
        name: [
            ids.setdefault(texts if all(texts) else object(), len(ids)) for texts in zip(*text_keys(table), strict=True)
        ]
        for name, table in tables.items()
    }
    frames = {}
    for name, table in tables.items():
        texts = {column: table[column].str.strip() for column in segment_columns(table)}
        frame = pd.DataFrame({**texts, "label": table["label"]}).reset_index(drop=True)
        frame["example"] = examples[name]
        frame["in_train"] = frame["example"].isin(examples.get("train", [])).astype(int)
        frame["labels_of_example"] = frame.groupby("example")["label"].transform("nunique")
        frames[name] = frame
    return frames


def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    show_warning = warnings.showwarning
    import great_expectations as gx

    if warnings.showwarning is not show_warning:  # importing it sends every warning to a logger that shows none
        logging.captureWarnings(False)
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
    outcome = batches.get_batch({"dataframe": frame}).validate(suite, result_format="SUMMARY")
    results = {result.expectation_config.meta["rule"]: result for result in outcome.results}
    for name, result in results.items():
        if not result.success and not result.result:  # a suite records a crash as a failure of the data
            raise RuntimeError(f'The rule "{name}" could not be checked: {result.exception_info}')
    return [results[rule.name] for rule in rules]


def _detail(rule: Rule, table: pd.DataFrame, count: int, first_rows: list[int]) -> str:
    if not count:
        return rule.problem
    numbers = ", ".join(map(str, table.index[first_rows[:ITEMS_SHOWN]])) + ", …" * (count > ITEMS_SHOWN)
    return f"{rule.problem} in {count:,} of {len(table):,} rows (row{'s' * (count > 1)} {numbers})"


def _quoted(names: Sequence[str], most: int = ITEMS_SHOWN) -> str:
    return ", ".join(f'"{shorten(name)}"' for name in names[:most]) + ", …" * (len(names) > most)
