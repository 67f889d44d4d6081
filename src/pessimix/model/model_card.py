"""The model card that is saved beside each model."""

import json
from pathlib import Path

from pessimix.model.discount import Discount
from pessimix.model.manifest import DISCOUNT_FILE, Manifest


def write_descriptions(folder: Path, manifest: Manifest, discount: Discount | None) -> None:
    """All of a saved model but its weights and its tokenizer."""
    if discount:
        discount.write(folder / DISCOUNT_FILE)
    (folder / "README.md").write_text(model_card(manifest, discount), encoding="utf-8")
    manifest.write(folder)


def model_card(manifest: Manifest, discount: Discount | None = None) -> str:
    reads = "one text" if len(manifest.text_columns) == 1 else "a pair of texts"
    example = '"a text"' if len(manifest.text_columns) == 1 else '("first text", "second text")'
    # Names come from the user's files. As JSON in a code block, none of them can be read as Markdown.
    interface = {"text_columns": manifest.text_columns, "labels": manifest.labels, "rule": manifest.rule}
    budgeted = discount.summary() if discount else "This model has no budgeted rule. `pessimix calibrate` adds one."
    if discount and (cautions := discount.cautions()):
        budgeted += "\n".join(["\n", "```text", *cautions, "```"])
    return f"""\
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

{budgeted}

## Training

```json
{json.dumps(manifest.training, indent=2, ensure_ascii=False)}
```

## Limits

The dev figures come from the rows that chose the epoch, so they flatter the model slightly, and they say
nothing of other data. Measure it on yours with `pessimix evaluate`, and look for its shortcuts with
`pessimix audit`. The licences of the encoder and of the training data still apply.
"""
