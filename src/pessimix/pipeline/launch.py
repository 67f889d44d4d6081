"""Starting the running stage again under `accelerate launch`, once for each device."""

import os
import sys
from typing import NoReturn

from pessimix.errors import PessimixError


def is_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def count_gpus() -> int:
    import torch

    return torch.cuda.device_count()


def require_gpus(devices: int, gpus: int) -> None:
    """With no GPU at all, the devices are CPU processes."""
    if 0 < gpus < devices:
        raise PessimixError(f"compute.devices in params.yaml is {devices}, but PyTorch sees {gpus} GPU(s). Lower it.")


def relaunch(devices: int) -> NoReturn:
    require_gpus(devices, count_gpus())
    options = {
        "num_processes": devices,
        "num_machines": 1,
        "main_process_port": 0,  # a free one, since several runs may share a host
        "mixed_precision": "no",
        "dynamo_backend": "no",
    }
    # Only --multi_gpu starts several processes without MPI. On a host with no GPU they use the CPU and gloo.
    flags = ["--multi_gpu", *(f"--{name}={value}" for name, value in options.items())]
    os.execv(sys.executable, [sys.executable, "-m", "accelerate.commands.launch", *flags, *sys.argv])
