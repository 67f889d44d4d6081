"""`pessimix export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import pessimix
from pessimix.commands import options
from pessimix.commands.model_folder import claim_model_folder
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code


@with_read_flags
@obeys_trust_remote_code
def export(
    model: options.ModelWithWeights,
    onnx: Annotated[Path, Option(metavar="DIR", help="A new folder for model.onnx, tokenizer.json and labels.json.")],
    int8: Annotated[bool, Option("--int8", help="Quantise it: smaller and faster, and a few answers change.")] = False,
    rows: Annotated[str | None, Option(metavar="FILE", help="Rows on which to count the changed answers.")] = None,
    rule: options.Rule = None,
    text: options.TextOrDefault = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export in DIR.")] = False,
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write a model as ONNX, which onnxruntime and tokenizers can serve with no PyTorch."""
    from pessimix.commands.inputs import read_file

    refuse_prompt_file(model, "export")
    if (onnx / "config.json").exists():
        raise PessimixError(f"{onnx} holds a model that an export cannot stand in for. Give --onnx a new folder.")
    with claim_model_folder(onnx, overwrite, "--onnx") as folder:
        table = read_file(rows, reading, choose_columns(Manifest.saved_in(Path(model)), text)[0]) if rows else None
        exported = pessimix.export(model, int8=int8, rows=table, rule=rule, text=text)
        folder.save(exported)
    print(exported)
