"""`pessimix validate`."""

import json
from dataclasses import asdict

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.data.rows import ReadOptions
from pessimix.names import one_label, shorten


@with_read_flags
def validate(
    file: options.File,
    text: options.Text,
    label: options.Label,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Check that a labelled file is fit to train on."""
    from pessimix.data import validation
    from pessimix.data.labelled import read_labelled

    with options.naming_flags(label=one_label(label)):
        table = read_labelled(file, text, label[0], reading)
    counts = table["label"].value_counts().sort_index().to_dict()
    checks = validation.validate({"train": table}, {"train": file}, [name for name in counts if name])
    if as_json:
        print(json.dumps({"rows": len(table), "labels": counts, "checks": list(map(asdict, checks))}, indent=2))
        return
    print(f"{len(table):,} rows")
    for name, count in counts.items():
        print(f"{count:>10,}  {shorten(name, 80)}")
    for check in checks:
        print(f"{check.status:>10}  {check.rule}")
