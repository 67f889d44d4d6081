"""Starting the running program again under `accelerate launch`, once for each device."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError, warn


def is_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def count_gpus(settings: DeviceSettings | None = None) -> int:
    """The CUDA cards that the settings allow. Counting them takes none of their memory."""
    import torch

    from pessimix.model.devices import AUTOMATIC, requested_device

    return 0 if requested_device(settings or AUTOMATIC) in ("cpu", "mps") else torch.cuda.device_count()


def require_gpus(devices: int, gpus: int) -> None:
    """With no GPU at all, the devices are CPU processes."""
    if 0 < gpus < devices:
        raise PessimixError(f"compute.devices in params.yaml is {devices}, but PyTorch sees {gpus} GPU(s). Lower it.")


def relaunch(devices: int, settings: DeviceSettings | None = None, program: Sequence[str] = ()) -> NoReturn:
    import torch

    from pessimix.model.devices import AUTOMATIC, DEVICE_VARIABLE, requested_device

    require_gpus(devices, count_gpus(settings))
    if requested_device(settings or AUTOMATIC) == "auto" and torch.backends.mps.is_available():
        warn(f"Processes cannot share an Apple GPU, so these {devices} use the CPU. Set compute.devices to 1 for it.")
        os.environ[DEVICE_VARIABLE] = "cpu"
    options = {
        "num_processes": devices,
        "num_machines": 1,
        "gpu_ids": "all",  # of those that are visible, whatever a saved `accelerate config` says
        "main_process_port": 0,  # a free one, since several runs may share a host
        "mixed_precision": "no",
        "dynamo_backend": "no",
    }
    # Only --multi_gpu starts several processes without MPI. On a host with no GPU they use the CPU and gloo.
    flags = ["--multi_gpu", *(f"--{name}={value}" for name, value in options.items())]
    os.execv(sys.executable, [sys.executable, "-m", "accelerate.commands.launch", *flags, *(program or sys.argv)])
