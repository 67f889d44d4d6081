"""`pessimix evaluate`."""

import json
from pathlib import Path

import pessimix
from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.data.rows import ReadOptions
from pessimix.model.manifest import Manifest, choose_several
from pessimix.model.trust import obeys_trust_remote_code


@with_read_flags
@obeys_trust_remote_code
def evaluate(
    model: options.AnyModel,
    file: options.File,
    text: options.TextOrDefault = None,
    label: options.LabelsOrDefault = None,
    map_: options.Map = None,
    max_requests: options.MaxRequests = None,
    as_json: options.Json = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model on a labelled file, under every rule."""
    from pessimix.commands.inputs import spool_file

    text, label = choose_several(Manifest.saved_in(Path(model)), text, label)
    table, names = spool_file(file, reading, text, label=label), options.parse_pairs("--map", map_)
    result = pessimix.evaluate(
        model, table, text=text, label=label, map=names, device=device, precision=precision, max_requests=max_requests
    )
    print(json.dumps(result.to_json(), indent=2) if as_json else result)
