"""The rules that labelled tables must meet, as Great Expectations suites."""

import logging
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pessimix.data.dataset import Check, segment_columns, text_keys
from pessimix.data.label_shares import warn_of_shares
from pessimix.data.rows import option
from pessimix.errors import PessimixError, warn
from pessimix.limits import MAX_CLASSES, MIN_CLASSES
from pessimix.names import shorten

# With more of its rows in train than this, a set measures memory.
MAX_LEAKED_FRACTION = 0.2
NO_LABEL = {"", "-", "-1"}
ITEMS_SHOWN = 5
# Spelled out, since Arrow's \s lacks the spaces beyond ASCII.
_NOT_A_SPACE = "[^" + "".join(filter(str.isspace, map(chr, range(0x3001)))) + "]"


@dataclass(frozen=True)
class Rule:
    """Rows that break an expectation which still succeeds, by its `mostly`, get a warning."""

    name: str
    expectation: Any
    problem: str
    remedy: str = ""


def validate(tables: dict[str, pd.DataFrame], sources: dict[str, str], labels: list[str]) -> list[Check]:
    """Return every check's result, or raise with all that failed. Row numbers come from the index."""
    classes = [label for label in labels if label]
    for name, table in tables.items():
        if len(table):
            require_classes(table, sources[name], classes, is_train=name == "train")
    batches, frames, checks, failures = _batch_definition(), _frames(tables), [], []
    for name, table in tables.items():
        rules = list(_rules(name, table, classes))
        if name != "train" and "train" in tables:
            rules.append(_leakage_rule(frames["train"], sources["train"]))
        for rule, result in zip(rules, _run_suite(batches, frames[name], rules), strict=True):
            count = result.result.get("unexpected_count", 0)
            detail = _detail(rule, table, count, result.result.get("partial_unexpected_index_list", []))
            if not result.success:
                failures.append(f'{sources[name]} breaks the rule "{rule.name}": {detail}. {rule.remedy}')
            elif count:
                checks.append(Check(name, rule.name, "warning", detail))
                warn(f"{sources[name]}: {detail}.")
            else:
                checks.append(Check(name, rule.name, "passed", f"{len(table):,} rows"))
    if failures:
        raise PessimixError("\n".join(failures))
    return checks


def require_classes(table: pd.DataFrame, source: str, classes: list[str], is_train: bool) -> None:
    """The mistakes that need no suite, and so no wait for Great Expectations to load."""
    found = set(table["label"])
    # -1 may also be a true class, as in -1, 0, 1.
    if found <= NO_LABEL and (found.isdisjoint(classes) or set(classes) <= NO_LABEL):
        raise PessimixError(
            f"{source} is unlabelled: every label is empty, - or -1. Use a split that has labels, or name "
            "another label column."
        )
    if is_train:
        warn_of_shares(classes, source)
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


def _rules(name: str, table: pd.DataFrame, classes: list[str]) -> Iterator[Rule]:
    import great_expectations.expectations as expect

    some_rows = expect.ExpectTableRowCountToBeBetween(min_value=1)
    yield Rule("has rows", some_rows, "it has none", "Check that it is the right file.")
    if table.empty:
        return
    texts = segment_columns(table)
    found = table["label"].unique().tolist()
    for column, which in zip(texts, ["first text", "second text"] if len(texts) > 1 else ["text"], strict=True):
        yield Rule(
            f"no empty {which}",
            expect.ExpectColumnValuesToMatchRegex(column=column, regex=_NOT_A_SPACE),
            f"the {which} is empty",
            f"Fill in or remove those rows. From a file, {option('drop_empty')} leaves them out.",
        )
    yield Rule(
        "no empty label",
        expect.ExpectColumnValuesToNotBeInSet(column="label", value_set=[""]),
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
        expect.ExpectColumnValuesToBeUnique(column="example", mostly=0),
        "the same text stands in another row",
    )
    yield Rule(
        "one label for each text",
        expect.ExpectColumnValuesToBeUnique(column="example_once_a_label", mostly=0),
        "exact repeats aside, the same text has another label in another row",
    )


def _leakage_rule(train: pd.DataFrame, source: str) -> Rule:
    import great_expectations.expectations as expect

    # Given train's texts as a set of values to avoid, a suite takes 15 times as long as with this bound.
    first_new = int(train["example"].nunique())
    return Rule(
        "no leakage from train",
        expect.ExpectColumnValuesToBeBetween(column="example", min_value=first_new, mostly=1 - MAX_LEAKED_FRACTION),
        f"the text is also in {source}",
        f"Above {MAX_LEAKED_FRACTION:.0%} its scores would mislead. Remove those rows from one file, or leave this "
        "set out to have one held out.",
    )


def _frames(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables with a number for each example, the same whatever its letter case and spacing. Train's come first."""
    numbers: dict[tuple[str, ...], int] = {}
    frames = {}
    for name in sorted(tables, key=lambda name: name != "train"):
        frame = tables[name][[*segment_columns(tables[name]), "label"]].reset_index(drop=True)
        keys = zip(*text_keys(frame), strict=True)
        # An empty text breaks a rule of its own, and is no copy of another.
        frame["example"] = [numbers.setdefault(key, len(numbers)) if all(key) else math.nan for key in keys]
        frame["example_once_a_label"] = frame["example"].mask(frame.duplicated(["example", "label"]))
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
