"""Show how time and peak memory grow with ten times the rows, for training and for each command that reads rows."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import parser, read_rows

from pessimix.config.settings import EncoderSettings, TrainingSettings
from pessimix.model.manifest import Manifest
from pessimix.model.pretrained import load_encoder, load_tokenizer
from pessimix.model.tokens import tokenize
from pessimix.predictors.classifier import Classifier
from pessimix.training.loop import Examples, Trainer
from pessimix.training.methods.mos import Mos

# Each child reports its own high-water mark. The kernel's count for a child starts from its parent's size.
COMMAND = """
import atexit, sys
from pathlib import Path
atexit.register(lambda: print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0], file=sys.stderr))
from pessimix.cli import main
main()
"""


def run_command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-c", COMMAND, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--train-rows", type=int, default=2_000)
    arguments.add_argument("--predict-rows", type=int, default=5_000)
    arguments.add_argument("--audit-rows", type=int, default=2_000, help="also for fix and compare")
    arguments.set_defaults(encoder="google/bert_uncased_L-2_H-128_A-2")
    options = arguments.parse_args()
    encoder = EncoderSettings(options.encoder)
    tokenizer = load_tokenizer(encoder.name, encoder.max_length)

    def train(count: int) -> tuple[float, Classifier]:
        segments, labels = read_rows(options.data, options.text, count)
        start = time.perf_counter()
        rows = Examples(tokenize(tokenizer, segments, encoder.max_length)[0], np.array(labels))
        dev = Examples(rows.rows.take(np.arange(count // 10)), rows.labels[: count // 10])
        trainer = Trainer(partial(load_encoder, encoder), rows, dev, max(labels) + 1, TrainingSettings(epochs=1), 0)
        network = Mos(options.experts).fit(trainer)
        manifest = Manifest(list(map(str, range(max(labels) + 1))), options.text, encoder.max_length, network.head.spec)
        return time.perf_counter() - start, Classifier(network, tokenizer, manifest)

    _, classifier = train(320)  # also the warm-up
    small, large = (train(count)[0] for count in (options.train_rows, 10 * options.train_rows))
    print(
        f"training on {options.train_rows:,} rows, then ten times: {small:.1f} s, {large:.1f} s: {large / small:.1f}×"
    )

    with tempfile.TemporaryDirectory() as scratch:
        model, file, cues = Path(scratch, "model"), Path(scratch, "rows.csv"), Path(scratch, "cues.yaml")
        classifier.save_pretrained(model)
        cues.write_text("denial: [not, no, never]")

        def run_on(command: str, count: int) -> tuple[float, float]:
            segments, labels = read_rows(options.data, options.text, count)
            pd.DataFrame(dict(zip([*options.text, "label"], [*segments, labels], strict=True))).to_csv(file)
            shared = ["--cues", cues, "--out", Path(scratch, f"{command}-{count}")]
            given = {
                "audit": ["--iid", file, "--examples", 50, *shared],
                "fix": [file, "--epochs", 1, "--remedy", "scramble", *shared],
                "compare": [Path(scratch, f"fix-{options.audit_rows}"), file, *shared],
            }
            return run_command(command, model, *given.get(command, [file]))

        start_up, _ = run_on("predict", 1)
        print(f"start-up: {start_up:.1f} s")
        sizes = dict.fromkeys(("predict", "evaluate"), options.predict_rows)
        for command, count in (sizes | dict.fromkeys(("audit", "fix", "compare"), options.audit_rows)).items():
            (small, small_peak), (large, large_peak) = run_on(command, count), run_on(command, 10 * count)
            print(
                f"{command} on {count:,} rows, then ten times: {small:.1f} s, {large:.1f} s: "
                f"{large / small:.1f}× ({(large - start_up) / (small - start_up):.1f}× after start-up); "
                f"peak memory {small_peak:,.0f} MB, {large_peak:,.0f} MB: {large_peak / small_peak - 1:+.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
