"""`pessimix audit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.console import GATE_FAILED
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError, inform
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


OOD, MINING, JUDGING = "If the OOD file differs", "Finding patterns", "Judging them"


@with_read_flags
@obeys_trust_remote_code
def audit(
    model: options.AnyModel,
    iid: Annotated[str, Option(metavar="FILE", help="Labelled rows like the training data, but not from it.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier audit's to reuse its work.")],
    ood: Annotated[str | None, Option(metavar="FILE", help="Labelled rows from elsewhere.")] = None,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    map_: options.Map = None,
    rule: options.Rule = None,
    fail_on_shortcut: Annotated[bool, Option("--fail-on-shortcut", help="Exit 1 if one is found.")] = False,
    ood_text: Annotated[list[str] | None, _option(OOD, "Its text columns.", "COL")] = None,
    ood_label: Annotated[str | None, _option(OOD, "Its label column.", "COL")] = None,
    ood_map: Annotated[list[str] | None, _option(OOD, "Its own --map.", "MODEL_LABEL=FILE_LABEL")] = None,
    examples: Annotated[int, _option(MINING, "Rows to search for patterns.")] = MiningSettings.examples,
    reduction: Annotated[str, _option(MINING, "reference or poster.")] = MiningSettings.reduction,
    steps: Annotated[int, _option(MINING, "Steps of Integrated Gradients.")] = MiningSettings.steps,
    seed: Annotated[int, _option(MINING, "Chooses the rows to search.")] = MiningSettings.seed,
    false_discovery_rate: Annotated[
        float, _option(JUDGING, "The share of findings that may be false.")
    ] = ScoringSettings.false_discovery_rate,
    min_support: Annotated[
        int, _option(JUDGING, "Rows with the trigger in each file, to test if it is spurious.")
    ] = ScoringSettings.min_support,
    min_counter_examples: Annotated[
        int, _option(JUDGING, "Rows with the trigger and another label, to test for reliance.")
    ] = ScoringSettings.min_counter_examples,
    min_pull: Annotated[float, _option(JUDGING, "Ignore a smaller pull. 0.05 is 5 points.")] = ScoringSettings.min_pull,
    ordered: Annotated[
        bool, Option("--ordered", help="Match a trigger's words in order.", rich_help_panel=JUDGING)
    ] = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find the words and features that a classifier relies on, and test which are shortcuts."""
    from pessimix.commands.inputs import read_file
    from pessimix.report.audit_page import PAGE_NAME, require_audit_folder
    from pessimix.shortcuts.cache import FOLDER_NAME

    if ood is None and (fail_on_shortcut or ood_text or ood_label or ood_map):
        flag = "--fail-on-shortcut" if fail_on_shortcut else "Each --ood-... flag"
        raise PessimixError(f"{flag} needs an out-of-distribution file. Name one with --ood.")
    require_audit_folder(out)
    text, label = choose_columns(Manifest.saved_in(Path(model)), text, label)
    inside = read_file(iid, reading, text, label=label)
    outside = None if ood is None else read_file(ood, reading, ood_text or text, "ood_", label=ood_label or label)
    found = pessimix.audit(
        model, iid=inside, ood=outside, text=text, label=label, map=options.parse_pairs("--map", map_), rule=rule,
        ood_text=ood_text, ood_label=ood_label, ood_map=options.parse_pairs("--ood-map", ood_map), examples=examples,
        reduction=reduction, steps=steps, seed=seed, false_discovery_rate=false_discovery_rate, min_support=min_support,
        min_counter_examples=min_counter_examples, min_pull=min_pull, ordered=ordered, device=device,
        precision=precision, cache=out / FOLDER_NAME,
    )  # fmt: skip
    found.write(out)
    print(found)
    inform(f"Wrote {out / PAGE_NAME}")
    if fail_on_shortcut and found.shortcuts:
        raise Exit(GATE_FAILED)
