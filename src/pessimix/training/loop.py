"""The one training loop. A method calls `Trainer.fit` once for each of its phases."""

import gc
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.config.settings import DeviceSettings, TrainingSettings
from pessimix.errors import PessimixError, argument, inform
from pessimix.model.devices import at_precision, place, precision_of, step_precision
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.rules import mixture
from pessimix.model.tokens import TokenRows
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.devices import Learner, Processes
from pessimix.training.examples import Examples
from pessimix.training.monitor import Monitor, Point
from pessimix.training.objective import Objective
from pessimix.training.optimizer import new_optimizer
from pessimix.training.scores import score_dev
from pessimix.training.state import PhaseState
from pessimix.training.vocabulary import only_tokens_of

# Reading a loss makes the host wait for the device, so it happens only between runs of steps.
STEPS_BETWEEN_POINTS = 25


@dataclass
class Trainer:
    load_encoder: Callable[[], Encoder]
    train: Examples
    dev: Examples
    classes: int
    settings: TrainingSettings
    seed: int
    monitor: Monitor = field(default_factory=Monitor)
    checkpoints: Checkpoints | None = None
    load_erm: Callable[[], tuple[Network, int]] | None = None  # this seed's ERM model and its steps, if it exists
    device: DeviceSettings = field(default_factory=DeviceSettings)
    labels: Sequence[str] | None = None  # the classes' names, for messages
    # The training rows as rewritten for an epoch, counted from 0. It must depend on nothing else, for exact resuming.
    train_for_epoch: Callable[[int], Examples] | None = None

    def __post_init__(self) -> None:
        self.processes = Processes.join(self.device)
        self.history: list[Point] = []
        self.steps = 0  # of every finished phase, a reused ERM model's included
        self.chosen_epoch = 0  # of the last phase, from 1

    def new_network(self, make_head: Callable[[int], nn.Module] | None = None) -> Network:
        """The pretrained encoder under a seeded head: `make_head(hidden size)`, or the plain classifier's."""
        encoder = self.load_encoder()
        torch.manual_seed(self.seed)
        size = encoder.hidden_size
        head = make_head(size) if make_head else MixtureHead(size, self.classes, experts=1)
        return place(Network(encoder, head), self.device)

    def erm(self) -> Network:
        """This seed's plain classifier, trained now unless it exists."""
        if self.load_erm is None:
            return self.fit("erm", self.new_network(), Objective())
        network, steps = self.load_erm()
        self.steps += steps
        return place(network, self.device)

    def predict(self, network: Network, rows: TokenRows) -> Predictions:
        return Predictions(*self.processes.share(network.predict, rows))

    def training_log_probs(self, network: Network) -> Tensor:
        """(rows, classes) on the CPU: what a model makes of the training set."""
        return mixture(self.predict(network, self.train.rows))

    def features(self, network: Network, rows: TokenRows) -> Tensor:
        return self.processes.share(lambda share: [network.features(share)], rows)[0]

    def fit(
        self,
        phase: str,
        network: Network,
        objective: Objective,
        *,
        row_numbers: np.ndarray | None = None,
        epochs: int | None = None,
        choose_epoch: bool = True,
        data: tuple[Examples, Examples] | None = None,
    ) -> Network:
        """Train the network, and leave it at its best epoch on dev (by accuracy, then loss) or its last.

        An epoch is one pass over `row_numbers`, which may repeat rows. `data` replaces train and dev.
        """
        train, dev = data or (self.train, self.dev)
        row_numbers = np.arange(len(train)) if row_numbers is None else row_numbers
        network, epochs = place(network, self.device), epochs or self.settings.epochs
        for_epoch = (lambda _: train) if data else self._training_set
        every_set = chain([dev], map(for_epoch, range(epochs)))
        with only_tokens_of((each.rows for each in every_set), network.encoder):
            self._run_phase(phase, network, objective, for_epoch, dev, row_numbers, epochs, choose_epoch)
        return network.eval()

    def _run_phase(
        self,
        phase: str,
        network: Network,
        objective: Objective,
        for_epoch: Callable[[int], Examples],
        dev: Examples,
        row_numbers: np.ndarray,
        epochs: int,
        choose_epoch: bool,
    ) -> None:
        settings, processes = self.settings, self.processes
        steps_per_epoch = math.ceil(len(row_numbers) / settings.batch_size)
        steps = steps_per_epoch * epochs

        learner = Learner(network, objective, processes, settings.micro_batch_size)
        state = self._start_or_resume(phase, learner, steps)
        distributed = learner.distributed()
        if (precision := step_precision(network, self.device)) != precision_of(network):
            inform(f"Training steps run in {precision}, which this CPU has. Set {argument('precision')} to change it.")

        terms: dict[str, list[Tensor]] = defaultdict(list)
        order, saved_at = None, time.monotonic()
        with self.monitor.phase(phase, steps - state.step) as advance:
            while state.step < steps:
                # The order is a function of (seed, epoch) and the dropout of (seed, step), so a resumed run
                # needs no generator's state.
                epoch, position = divmod(state.step, steps_per_epoch)
                if order is None or position == 0:
                    order = np.random.default_rng([self.seed, epoch]).permutation(row_numbers)
                    train = for_epoch(epoch)
                    weights = train.loss_weights(self.classes, settings.balance_classes)
                    learner.train()
                torch.manual_seed(hash((self.seed, state.step, processes.index)))
                batch = order[position * settings.batch_size :][: settings.batch_size]
                progress = state.step / max(1, steps - 1)

                per_row = [None if each is None else each[batch] for each in (weights, train.offsets)]
                with at_precision(network, precision):
                    losses = distributed(train.rows.take(batch), train.labels[batch], batch, progress, *per_row)
                    state.update(losses["loss"], settings.max_grad_norm)
                for name, value in losses.items():
                    terms[name].append(value.detach())
                advance(1)

                epoch_ended = position + 1 == steps_per_epoch
                if not epoch_ended and state.step % STEPS_BETWEEN_POINTS:
                    continue
                values = {name: torch.stack(terms.pop(name)).mean().item() for name in list(terms)}
                if epoch_ended:
                    values |= self._measure(network, dev)
                self._record(state, phase, epoch + 1, values)
                if epoch_ended:
                    accuracy = values["dev_balanced_accuracy" if settings.balance_classes else "dev_accuracy"]
                    state.offer(epoch + 1, (accuracy, -values["dev_loss"]) if choose_epoch else (epoch,))
                if self.checkpoints:
                    due = time.monotonic() - saved_at > self.checkpoints.seconds_between
                    if (epoch_ended or due) and processes.is_main:
                        self.checkpoints.save(phase, state.snapshot())
                        saved_at = time.monotonic()

        learner.load_state_dict(state.best_weights, strict=False)
        if distributed is not learner:
            del distributed
            gc.collect()  # DDP's hooks stay on the weights until its wrapper is gone
        self.history += state.history
        self.steps += steps
        self.chosen_epoch = state.best_epoch

    def fit_head(self, phase: str, network: Network, objective: Objective) -> Network:
        """Train the head alone, on features that the encoder computes once."""

        def encoded(examples: Examples) -> Examples:
            states = self.features(network, examples.rows).numpy()
            return replace(examples, rows=replace(examples.rows.first_tokens(), states=states))

        data = encoded(self.train), encoded(self.dev)
        frozen_layers = network.encoder.frozen_layers
        network.encoder.freeze("all")
        self.fit(phase, network, objective, data=data)
        # The encoder must again agree with the rows on which layer their states come from.
        network.encoder.freeze(frozen_layers)
        return network

    def _start_or_resume(self, phase: str, learner: Learner, steps: int) -> PhaseState:
        encoder = learner.network.encoder
        if self.settings.gradient_checkpointing:
            encoder.use_gradient_checkpointing()
        if self.settings.compile:
            encoder.compile_layers()
        # fp16 would round small gradients to 0, so its loss is scaled up.
        scaler = torch.amp.GradScaler(encoder.device.type, enabled=precision_of(encoder) == "fp16")
        state = PhaseState(learner, *new_optimizer(learner, self.settings, steps), scaler)
        if self.checkpoints and (saved := self.checkpoints.load(phase)):
            state.restore(saved)
        for point in state.history:
            self.monitor.record(point)
        return state

    def _training_set(self, epoch: int) -> Examples:
        train = self.train_for_epoch(epoch) if self.train_for_epoch else self.train
        if len(train) != len(self.train):
            raise PessimixError(f"train_for_epoch must give {len(self.train)} rows, but it gave {len(train)}.")
        return train

    def _measure(self, network: Network, dev: Examples) -> dict[str, Any]:
        scores = score_dev(self.predict(network, dev.rows), dev, self.settings.balance_classes)
        return {
            "dev_loss": scores.main_loss,
            "dev_accuracy": scores.accuracy,
            "dev_balanced_accuracy": scores.balanced_accuracy,
        }

    def _record(self, state: PhaseState, phase: str, epoch: int, values: dict[str, float]) -> None:
        if not all(map(math.isfinite, values.values())):
            overflow = " Some encoders overflow in fp16, so try fp32 too." if state.scaler.is_enabled() else ""
            raise PessimixError(
                f"The loss stopped being a number by step {state.step} of {phase}. Lower the learning rate "
                f"(now {self.settings.learning_rate:g}), or clip the gradient with max_grad_norm.{overflow}"
            )
        point = {"phase": phase, "step": self.steps + state.step, "epoch": epoch, **values}
        state.history.append(point)
        self.monitor.record(point)
