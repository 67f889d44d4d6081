"""AdamW and its schedule, as Honda et al. set them."""

import math

from torch.optim import AdamW
from torch.optim.lr_scheduler import LambdaLR

from pessimix.config.settings import TrainingSettings
from pessimix.training.devices import Learner


def new_optimizer(learner: Learner, settings: TrainingSettings, steps: int) -> tuple[AdamW, LambdaLR]:
    groups: dict[tuple[float, float], list] = {}
    for name, parameter in learner.named_parameters():
        if parameter.requires_grad:
            head_rate = None if name.startswith("network.encoder.") else settings.head_learning_rate
            is_bias_or_norm = parameter.ndim < 2 or name.endswith(("bias", "norm_weight"))
            key = (head_rate or settings.learning_rate, 0.0 if is_bias_or_norm else settings.weight_decay)
            groups.setdefault(key, []).append(parameter)
    optimizer = AdamW(
        [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        fused=True,
    )
    warmup = math.ceil(settings.warmup_fraction * steps)

    def share_of_peak(step: int) -> float:
        return (step + 1) / warmup if step < warmup else (steps - step) / max(1, steps - warmup)

    return optimizer, LambdaLR(optimizer, share_of_peak)
