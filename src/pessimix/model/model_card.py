"""The model card that is saved beside each model."""

import json
import re
from pathlib import Path

from pessimix.files import fingerprint
from pessimix.model.manifest import DISCOUNT_FILE, Manifest

CARD_FILE = "README.md"
SEAL = "\n<!-- Pessimix tells by this whether the card was edited: {} -->\n"


def write_descriptions(folder: Path, manifest: Manifest) -> None:
    """The manifest and the card, beside the rest of a saved model."""
    (folder / CARD_FILE).write_text(model_card(manifest, (folder / DISCOUNT_FILE).exists()), encoding="utf-8")
    manifest.write(folder)


def may_be_edited(card: Path) -> bool:
    """Earlier releases did not seal their cards, so any of those may be."""
    text = card.read_text(encoding="utf-8", errors="replace")
    return _sealed(re.sub(SEAL.format(r"\w+"), "", text)) != text


def _sealed(text: str) -> str:
    return text + SEAL.format(fingerprint(text))


def model_card(manifest: Manifest, has_discount: bool = False) -> str:
    reads = "one text" if len(manifest.text_columns) == 1 else "a pair of texts"
    example = '"a text"' if len(manifest.text_columns) == 1 else '("first text", "second text")'
    # Names come from the user's files. As JSON in a code block, none of them can be read as Markdown.
    interface = {"text_columns": manifest.text_columns, "labels": manifest.labels, "rule": manifest.rule}
    if manifest.threshold:
        interface["threshold"] = manifest.threshold.describe(manifest.rule)
    notes = ""
    if manifest.subtraction:
        notes += "\nIt subtracts a model of some cues from its scores, which its weights alone do not.\n"
    if has_discount:
        notes += f"\nIt has the rule `budgeted`, whose file {DISCOUNT_FILE} holds words of the training rows.\n"
    return _sealed(f"""\
---
library_name: pessimix
pipeline_tag: text-classification
---

# A Pessimix text classifier

It reads {reads}, cut to {manifest.max_length} tokens, and gives one of {len(manifest.labels)} labels.

```python
import pessimix

pessimix.load("this-folder").predict([{example}])
```

## Inputs, labels and default rule

```json
{json.dumps(interface, indent=2, ensure_ascii=False)}
```
{notes}{_fix_section(manifest)}
## Training

```json
{_training(manifest)}
```

## Limits

The dev figures come from the rows that chose the epoch, so they flatter the model slightly, and they say
nothing of other data. Measure it on yours with `pessimix evaluate`, and look for its shortcuts with
`pessimix audit`. The licences of the encoder and of the training data still apply.
""")


def stock_model_card(manifest: Manifest) -> str:
    """For a Hugging Face classifier that `fix` trained further."""
    return _sealed(f"""\
---
library_name: transformers
pipeline_tag: text-classification
---

# A text classifier, fixed with Pessimix

It has the architecture and the labels of the model that it was made from, whose licence still applies.
{_fix_section(manifest)}
## Training

```json
{_training(manifest)}
```
""")


def _training(manifest: Manifest) -> str:
    return json.dumps(
        {key: value for key, value in manifest.training.items() if key != "fix"}, indent=2, ensure_ascii=False
    )


def _fix_section(manifest: Manifest) -> str:
    if not (record := manifest.training.get("fix")):
        return ""
    from pessimix.cues.kinds import cue_from_json  # which loads NumPy, and `--help` imports this module

    removed = []
    for cue in record["cues"]:
        words = ", ".join(member.short_name() for member in cue_from_json(cue).members())
        removed.append(f"{cue['name']}: {words or cue['description']}. {cue['how']}")
    # Indented, each on one line, so that a user's words cannot be read as Markdown.
    blocks = ("\n".join(f"    {' '.join(line.split())}" for line in lines) for lines in (removed, record["summary"]))
    return "\n## What was removed, and how\n\n{}\n\nThe checks on dev:\n\n{}\n".format(*blocks)
