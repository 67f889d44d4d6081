"""A job: python -m pessimix.pipeline.worker FILE does the step that `hand_out` wrote there."""

import pickle
import sys
from pathlib import Path

from pessimix.pipeline.launch import is_launched, relaunch
from pessimix.pipeline.steps import carry_out
from pessimix.pipeline.task import stage

if __name__ == "__main__":
    with stage():
        step, device = pickle.loads(Path(sys.argv[1]).read_bytes())
        if step.devices > 1 and not is_launched():
            relaunch(step.devices, device, ["--module", "pessimix.pipeline.worker", sys.argv[1]])
        carry_out(step)
