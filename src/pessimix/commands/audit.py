"""`pessimix audit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.read_flags import as_flags, with_read_flags
from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.config.prompt_paths import is_prompt_file
from pessimix.console import GATE_FAILED
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError, inform, warn
from pessimix.model.manifest import Manifest, choose_several
from pessimix.model.trust import obeys_trust_remote_code


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


OOD, MINING, JUDGING = "If the OOD file differs", "Finding candidates", "Judging them"


@with_read_flags
@obeys_trust_remote_code
def audit(
    iid: Annotated[str, Option(metavar="FILE", help="Labelled rows like the training data, but not from it.")],
    out: Annotated[Path, Option(metavar="DIR", help="A folder. An earlier audit's work in it is reused.")],
    model: Annotated[str | None, Argument(help=options.ANY_MODEL)] = None,
    ood: Annotated[str | None, Option(metavar="FILE", help="Labelled rows from elsewhere.")] = None,
    cues: Annotated[
        Path | None, Option(metavar="FILE", help="Words, columns, patterns or topics that you suspect, in YAML.")
    ] = None,
    predictions: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Audit this column of answers, in place of a model. One for each --label."),
    ] = None,
    text: options.TextOrDefault = None,
    label: options.LabelsOrDefault = None,
    map_: options.Map = None,
    rule: options.Rule = None,
    max_length: Annotated[int | None, Option(help="Tokens a row. Default: the model's.")] = None,
    max_requests: options.MaxRequests = None,
    fail_on: Annotated[
        str | None, Option(metavar="shortcut|reliance", help="Exit 1 on any shortcut, or on reliance on a named cue.")
    ] = None,
    ood_text: Annotated[list[str] | None, _option(OOD, "The text columns of --ood.", "COL")] = None,
    ood_label: Annotated[list[str] | None, _option(OOD, "The label columns of --ood.", "COL")] = None,
    ood_map: Annotated[list[str] | None, _option(OOD, "As --map, for --ood.", "MODEL_LABEL=FILE_LABEL")] = None,
    examples: Annotated[int, _option(MINING, "Rows for attribution to search. 0: none.")] = MiningSettings.examples,
    reduction: Annotated[str, _option(MINING, "reference or poster.")] = MiningSettings.reduction,
    steps: Annotated[int, _option(MINING, "Steps of Integrated Gradients.")] = MiningSettings.steps,
    probed: Annotated[int, _option(MINING, "Mined candidates to probe, beside any flagged.")] = MiningSettings.probed,
    probe_rows: Annotated[int, _option(MINING, "Rows to insert a cue into. 0: no probes.")] = MiningSettings.probe_rows,
    scan_rows: Annotated[int, _option(MINING, "Rows to scan for suspects. 0: none.")] = MiningSettings.scan_rows,
    seed: Annotated[int, _option(MINING, "Chooses the rows to search and to probe.")] = MiningSettings.seed,
    false_discovery_rate: Annotated[
        float, _option(JUDGING, "The share of findings that may be false.")
    ] = ScoringSettings.false_discovery_rate,
    min_support: Annotated[
        int, _option(JUDGING, "Rows with the cue in each file, to test if it is spurious.")
    ] = ScoringSettings.min_support,
    min_counter_examples: Annotated[
        int, _option(JUDGING, "Rows with the cue and another label, to test for reliance.")
    ] = ScoringSettings.min_counter_examples,
    min_pull: Annotated[float, _option(JUDGING, "Ignore a smaller pull. 0.05 is 5 points.")] = ScoringSettings.min_pull,
    max_retention: Annotated[
        float, _option(JUDGING, "A shortcut keeps less than this share of its link out of distribution.")
    ] = ScoringSettings.max_retention,
    cluster: Annotated[
        str | None, _option(JUDGING, "A column of templates or threads, with at least 10 values.", "COL")
    ] = None,
    ordered: Annotated[
        bool, Option("--ordered", help="Match a candidate's words in order.", rich_help_panel=JUDGING)
    ] = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find what a classifier relies on, what it stands to lose by that, and which of it is a shortcut."""
    from pessimix.commands.inputs import read_file
    from pessimix.report.audit_page import PAGE_NAME
    from pessimix.result_folder import require_result_folder
    from pessimix.shortcuts.cache import FOLDER_NAME

    _require_usable(fail_on, ood is not None, cues, any((ood_text, ood_label, ood_map)))
    if (model is None) == (predictions is None):
        raise PessimixError("Give either a MODEL, or a column of its answers with --predictions.")
    require_result_folder(out)
    text, label = choose_several(Manifest.saved_in(Path(model)) if model else None, text, label)
    inside = read_file(iid, reading, text, optional=cluster, label=label, predictions=predictions)
    outside = None
    if ood is not None:
        others = {"label": ood_label or label, "predictions": predictions}
        outside = read_file(ood, reading, ood_text or text, "ood_", cluster, **others)
    found = pessimix.audit(
        model, iid=inside, ood=outside, text=text, label=label, map=options.parse_pairs("--map", map_), cues=cues,
        predictions=predictions, cluster=cluster, rule=rule, max_length=max_length, ood_text=ood_text,
        ood_label=ood_label, ood_map=options.parse_pairs("--ood-map", ood_map), examples=examples, reduction=reduction,
        steps=steps, probed=probed, probe_rows=probe_rows, seed=seed, false_discovery_rate=false_discovery_rate,
        min_support=min_support, min_counter_examples=min_counter_examples, min_pull=min_pull,
        max_retention=max_retention, ordered=ordered, scan_rows=scan_rows, device=device, precision=precision,
        max_requests=max_requests, cache=None if is_prompt_file(model) else out / FOLDER_NAME,
    )  # fmt: skip
    found.fix = found.fix.with_flags(as_flags(reading))
    found.write(out)
    print(found)
    inform(f"Wrote {out / PAGE_NAME}")
    if fail_on == "shortcut" and not found.tested_for_shortcuts:
        raise PessimixError("--fail-on shortcut has nothing to pass or fail, for the reason in the warning above.")
    if fail_on == "reliance" and (untested := [str(cue.name) for cue in found.cues if cue.verdict == "undecided"]):
        message = f"--fail-on reliance cannot guard {', '.join(untested)}, which these rows cannot test."
        if len(untested) == len(found.cues):
            raise PessimixError(message)
        warn(message)
    if fail_on == "reliance" and (unprobed := [str(cue.name) for cue in found.cues if cue.unprobed]):
        warn(f"--fail-on reliance guards {', '.join(unprobed)} only in part. Raise --max-requests to probe it all.")
    if (fail_on == "shortcut" and found.shortcuts) or (fail_on == "reliance" and any(c.relied_on for c in found.cues)):
        raise Exit(GATE_FAILED)


def _require_usable(fail_on: str | None, has_ood: bool, cues: Path | None, describes_ood: bool) -> None:
    """A gate that could never fail is a mistake."""
    from pessimix.config.yaml_files import load_text_yaml

    if fail_on not in (None, "shortcut", "reliance"):
        raise PessimixError(f'--fail-on is shortcut or reliance, not "{fail_on}".')
    if not has_ood and (fail_on == "shortcut" or describes_ood):
        flag = "Failing on a shortcut" if fail_on == "shortcut" else "Each --ood-... flag"
        raise PessimixError(f"{flag} needs an out-of-distribution file. Name one with --ood.")
    if fail_on == "reliance" and not (cues and load_text_yaml(cues, "cues file")):
        raise PessimixError("--fail-on reliance guards the cues that you name. Give a file with some as --cues.")
