"""Choosing a device and a precision, and putting a network on them."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import torch
from torch import nn

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError, argument, inform, warn

DEVICE_VARIABLE = "PESSIMIX_DEVICE"
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
AUTOMATIC = DeviceSettings()
# Kinds of model that fail at a precision. The first DeBERTa's mask does not fit, and the others' activations overflow.
UNFIT_MODEL_TYPES = {"bf16": ("deberta",), "fp16": ("deberta", "t5", "mt5", "gemma3", "gemma3_text")}
# On a CPU bf16 pays from about this hidden size. At 128 it is slower, as each new shape of product is compiled first.
NARROWEST_FOR_CPU_BF16 = 384

Module = TypeVar("Module", bound=nn.Module)


def place(module: Module, settings: DeviceSettings = AUTOMATIC) -> Module:
    """Move a network or an encoder to the device, and set its precision. The weights stay in float32."""
    device, encoder = choose_device(settings), encoder_of(module)
    module.to(device)
    if device.type == "cuda":
        # On an H100, PyTorch prefers cuDNN's attention, which plans anew for each shape, and ours keep changing. The
        # switch is the process's, since a checkpointed layer must find the same kernel when it runs again.
        torch.backends.cuda.enable_cudnn_sdp(False)
    encoder.precision = choose_precision(settings.precision, device)
    if precision_of(encoder) != encoder.precision:
        warn(f"A {encoder.transformer.config.model_type} model fails in {encoder.precision}, so it runs in fp32.")
    return module


def describe(settings: DeviceSettings = AUTOMATIC) -> str:
    """Such as "cpu, fp32" or "cuda (Tesla T4), fp16"."""
    device = choose_device(settings)
    card = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    return f"{device}{card}, {choose_precision(settings.precision, device)}"


def announce(settings: DeviceSettings = AUTOMATIC) -> None:
    """Say which device and precision will be used, and warn if a GPU had to be passed over."""
    if requested_device(settings) == "auto" and (problem := _cuda_problem(torch.device("cuda"))) and _has_nvidia_gpu():
        warn(f"This machine has a GPU that PyTorch cannot use, so the work runs on the CPU. {problem}")
    inform(f"Device: {describe(settings)}")


def default_device() -> torch.device:
    return choose_device(AUTOMATIC)


def requested_device(settings: DeviceSettings) -> str:
    """The setting, or the environment's choice where the setting is auto."""
    if settings.device != "auto":
        return settings.device
    try:
        return DeviceSettings(os.environ.get(DEVICE_VARIABLE) or "auto").device
    except PessimixError as error:
        raise PessimixError(f"Change the environment variable {DEVICE_VARIABLE}. {error}") from None


def choose_device(settings: DeviceSettings) -> torch.device:
    name = requested_device(settings)
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cpu" if _cuda_problem(torch.device("cuda")) else "cuda")
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    device = torch.device(name)
    problem = _cuda_problem(device) if device.type == "cuda" else None
    if device.type == "mps" and not torch.backends.mps.is_available():
        problem = "It needs a Mac with Apple silicon."
    if problem:
        raise PessimixError(f"PyTorch cannot use the device {name}. {problem} Or set {argument('device')} to cpu.")
    return device


def choose_precision(precision: str, device: torch.device) -> str:
    """Auto is half precision on a CUDA card, and fp32 elsewhere."""
    if device.type != "cuda":
        return "fp32" if precision == "auto" else precision
    # Cards before Ampere only emulate bf16, which is slower than fp32.
    has_bf16 = bool(torch.version.hip) or torch.cuda.get_device_capability(device)[0] >= 8
    if precision == "bf16" and not has_bf16:
        card = torch.cuda.get_device_name(device)
        raise PessimixError(f"The {card} has no bf16. Set {argument('precision')} to fp16 or fp32.")
    return ("bf16" if has_bf16 else "fp16") if precision == "auto" else precision


def precision_of(module: nn.Module) -> str:
    """That of a network or an encoder. One that was never placed takes its device's default."""
    encoder = encoder_of(module)
    precision = choose_precision(getattr(encoder, "precision", "auto"), encoder.device)
    return "fp32" if encoder.transformer.config.model_type in UNFIT_MODEL_TYPES.get(precision, ()) else precision


def autocast(encoder: nn.Module) -> AbstractContextManager[object]:
    """Run the matrix products inside this block at the encoder's precision."""
    precision, device = precision_of(encoder), encoder_of(encoder).device
    if precision == "fp32":
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, DTYPES[precision])


def step_precision(network: nn.Module, settings: DeviceSettings) -> str:
    """That of a training step. On a CPU only the steps take bf16 unasked, so a model's scores stay those of fp32."""
    encoder = encoder_of(network)
    pays = getattr(encoder, "fast_path", False) and encoder.hidden_size >= NARROWEST_FOR_CPU_BF16
    if settings.precision == "auto" and encoder.device.type == "cpu" and pays and cpu_has_bf16():
        return "bf16"
    return precision_of(encoder)


def cpu_has_bf16() -> bool:
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def at_precision(network: nn.Module, precision: str) -> Iterator[None]:
    encoder = encoder_of(network)
    before, encoder.precision = getattr(encoder, "precision", "auto"), precision
    try:
        yield
    finally:
        encoder.precision = before


def full_precision(network: nn.Module) -> AbstractContextManager[None]:
    """For Integrated Gradients, whose completeness error would be swamped by half precision's rounding."""
    return at_precision(network, "fp32")


def encoder_of(module: nn.Module) -> Any:
    """A network's encoder, or the module itself if it is one: anything with `transformer` and `device`."""
    return getattr(module, "encoder", module)


def _cuda_problem(device: torch.device) -> str | None:
    """Why PyTorch cannot compute on this CUDA device and what to do about it, or None if it can."""
    advice = "Install a build of PyTorch that suits the card and its driver (https://pytorch.org/get-started/)."
    if not torch.backends.cuda.is_built():
        return f"PyTorch {torch.__version__} was built without CUDA. {advice}"
    build = f"PyTorch {torch.__version__} was built for CUDA {torch.version.cuda}"
    if not torch.cuda.is_available():
        return f"{build}, and finds no GPU with a driver that is new enough. {advice}"
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        return f"It sees {count} GPU(s), numbered from 0. Name one of those."
    try:
        # A build with no kernels for the card still calls it available, and fails only when one is launched.
        torch.ones(1, device=device).item()
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        if "no kernel image" not in cause:
            return f'The card answered "{cause}". See with nvidia-smi whether another program holds it.'
        return f"{build}, and has no code for the {torch.cuda.get_device_name(device)}. {advice}"
    return None


def _has_nvidia_gpu() -> bool:
    """Whether the driver lists a card, unless the user has hidden all of them."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if torch.cuda.is_available():
        return True
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout.startswith(b"GPU")
