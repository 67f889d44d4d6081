"""Two CPU processes against one. The test starts this same file under `accelerate launch`."""

import gc
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import tiny
import torch
from torch.nn.parallel import DistributedDataParallel

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError, PessimixWarning
from pessimix.files import read_json, write_json
from pessimix.model.tokens import TokenRows
from pessimix.pipeline.launch import is_launched, relaunch
from pessimix.training.devices import Processes
from pessimix.training.methods.bai import Bai
from pessimix.training.methods.conf_reg import ConfReg
from pessimix.training.methods.group_dro import GroupDro
from pessimix.training.methods.mos import Mos
from pessimix.training.run import run_method

# 151 rows make batches of 75, 75 and 1: penalty groups that span both processes, and a process with no row.
SETTINGS = {"epochs": 3, "batch_size": 75, "learning_rate": 3e-3}
METHODS = {
    "mos": (Mos(experts=3, alpha=1.0), {}),
    "mos by micro-batch": (Mos(experts=3, alpha=1.0), {"micro_batch_size": 37}),  # shares of 38 and 37 rows
    "conf-reg": (ConfReg(shallow_epochs=1), {}),  # three phases, and buffers with a value for each row
    "bai": (Bai(search_steps=5), {}),  # its last phase trains a part of the one before
    "group-dro": (GroupDro(), {}),
}
SAVED_CONFIG = "{compute_environment: LOCAL_MACHINE, distributed_type: 'NO', gpu_ids: '0', num_processes: 1}"
ROW_COUNTS = (1, 7, 61)

pytestmark = pytest.mark.filterwarnings("ignore:The model never answers")  # after so few steps


def measure():
    found = {}
    for name, (method, settings) in METHODS.items():
        trainer = tiny.trainer(151, settings=SETTINGS | (settings if is_launched() else {}))
        with patch.object(DistributedDataParallel, "_sync_buffers") as broadcast:
            run = run_method(method, trainer)
        found[name], found[f"broadcasts of {name}"] = run.history, broadcast.call_count
    found["predictions"] = trainer.predict(run.network, trainer.dev.rows).expert_log_probs.tolist()
    for count in ROW_COUNTS:
        numbered = TokenRows(np.arange(1, count + 1), np.zeros(count, np.int8), np.ones(count, int))
        seen = []

        def echo(share, seen=seen):
            seen += share.ids.tolist()
            return [torch.tensor(share.ids)]

        found[f"gathered {count}"] = trainer.processes.share(echo, numbered)[0].tolist()
        found[f"seen {count}"] = seen
    return found


@pytest.fixture(scope="module")
def alone():
    return measure()


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    path = os.pathsep.join([str(Path(tiny.__file__).parent), *sys.path])
    environment = os.environ | {"PYTHONPATH": path, "HF_HOME": str(folder), "OMP_NUM_THREADS": "1"}
    (folder / "accelerate").mkdir()
    (folder / "accelerate/default_config.yaml").write_text(SAVED_CONFIG)  # which the launch must override
    subprocess.run([sys.executable, __file__, folder], env=environment, check=True, timeout=300)
    return [read_json(folder / f"{rank}.json") for rank in (0, 1)]


@pytest.mark.parametrize("method", METHODS)
def test_two_processes_give_the_losses_of_one(alone, processes, method):
    assert alone[method][-1]["dev_loss"] != pytest.approx(alone[method][0]["dev_loss"], abs=1e-2)
    for process in processes:
        assert process[method] == [pytest.approx(point, abs=1e-4) for point in alone[method]]
        assert process[f"broadcasts of {method}"] == 0


def test_two_processes_give_the_predictions_of_one(alone, processes):
    for process in processes:
        np.testing.assert_allclose(process["predictions"], alone["predictions"], atol=1e-4)


@pytest.mark.parametrize("count", ROW_COUNTS)
def test_each_row_is_predicted_once_and_keeps_its_place(processes, count):
    first, second = processes
    rows = list(range(1, count + 1))
    # The processes' shares are summed, so a row that counted twice would come back doubled.
    assert first[f"gathered {count}"] == second[f"gathered {count}"] == rows
    if count > 1:
        assert sorted(first[f"seen {count}"] + second[f"seen {count}"]) == rows


def test_on_apple_silicon_the_processes_use_the_cpu_and_refuse_the_gpu(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setenv("PESSIMIX_DEVICE", "auto")
    with pytest.warns(PessimixWarning, match="these 2 use the CPU"):
        relaunch(2)
    assert os.environ["PESSIMIX_DEVICE"] == "cpu"

    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(PessimixError, match="2 processes cannot share the device mps"):
        Processes.join(DeviceSettings("mps"))


if __name__ == "__main__":
    if not is_launched():
        relaunch(2)
    gc.freeze()  # each phase ends with a collection
    write_json(Path(sys.argv[1]) / f"{os.environ['RANK']}.json", measure())
