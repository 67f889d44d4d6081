"""Training a model by its own method, on the rows of a repair."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import numpy as np
from torch import nn

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.repair import Repair
from pessimix.model.devices import place
from pessimix.model.encoder import Encoder
from pessimix.model.network import Network, with_frozen_states
from pessimix.model.stored_rows import allocate_states
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.predictors.adjusted import scores_of
from pessimix.predictors.network import NetworkPredictor
from pessimix.progress import progress
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.examples import Examples
from pessimix.training.fitting import Plan
from pessimix.training.loop import Trainer
from pessimix.training.monitor import Monitor
from pessimix.training.run import Run, run_method

ROWS_PER_COPY = 1024


class Retrainer:
    """It leaves `model` as it is, and runs the frozen layers over the unchanged rows once for all epochs."""

    def __init__(
        self,
        model: NetworkPredictor,
        pretrained: Encoder | None,
        plan: Plan,
        problem: Problem,
        dev: Rows,
        device: DeviceSettings,
        scratch: Path | None,
    ) -> None:
        self.model, self.plan, self.problem, self.device = _copy(model), plan, problem, device
        self.dev, self.scratch = dev, scratch or Path(gettempdir())
        if isinstance(encoder := self.model.network.encoder, Encoder):
            encoder.freeze(plan.encoder.frozen_layers)
        elif plan.encoder.frozen_layers:
            raise PessimixError(f"This kind of model cannot be frozen in part. Leave out {argument('frozen_layers')}.")
        self.model.network.head.requires_grad_(True)
        self.start = self.model
        if pretrained:
            self.start = replace(self.model, network=place(Network(pretrained, self.model.network.head), device))
        self._known = dict(problem.frozen_output)
        unknown = [row for row in (*problem.train.texts.rows, *dev.texts.rows) if row not in self._known]
        if plan.encoder.frozen_layers and unknown:
            self._known.update(zip(unknown, self._encode(Texts.from_rows(unknown)).states_by_row(), strict=True))

    def retrain(
        self, repair: Repair, monitor: Monitor, checkpoints: Checkpoints | None
    ) -> tuple[NetworkPredictor, Run]:
        rows = repair.rows()
        first = self._examples(self._with_denials_settled(rows))

        @lru_cache(maxsize=0 if self.plan.encoder.frozen_layers else None)  # frozen layers' output is large
        def for_epoch(epoch: int) -> Examples:
            is_new = epoch and rows is not repair.prepared
            return replace(first, rows=self._encode(repair.rows(epoch).texts)) if is_new else first

        trainer = _FixTrainer(
            load_encoder=lambda: self.start.network.encoder,
            train=first,
            dev=self._examples(self.dev),
            classes=len(self.problem.labels),
            settings=self.plan.training,
            seed=self.plan.seed,
            monitor=monitor,
            checkpoints=checkpoints,
            device=self.device,
            labels=self.problem.labels,
            train_for_epoch=for_epoch,
            start=self.start,
            keeps_head=self.start is self.model,
            any_head_fits=self.plan.method_name == "erm",
        )
        run = run_method(self.plan.method, trainer)
        return replace(trainer.latest, network=run.network), run

    def _with_denials_settled(self, rows: Rows) -> Rows:
        """Such a row takes the model's own likeliest of the other labels, so that every method's loss can read it."""
        if rows.is_denied is None or not len(denied := np.flatnonzero(rows.is_denied)):
            return rows
        scores, gold = scores_of(self.model.answer(rows.texts.take(denied))), rows.gold.copy()
        scores[np.arange(len(denied)), gold[denied]] = -np.inf
        gold[denied] = scores.argmax(-1)
        return replace(rows, gold=gold)

    def _examples(self, rows: Rows) -> Examples:
        return Examples(self._encode(rows.texts), rows.gold, rows.weights, rows.offsets)

    def _encode(self, texts: Texts) -> TokenRows:
        rows, _ = tokenize(self.start.tokenizer, texts.segments, self.start.max_length)
        if not self.plan.encoder.frozen_layers:
            return rows
        encoder = self.start.network.encoder
        kept = rows.first_tokens() if encoder.wholly_frozen else rows
        states = allocate_states("fix", self.scratch, False, (len(kept.ids), encoder.hidden_size))
        encoded, new = replace(kept, states=states), []
        for number, (row, own) in enumerate(zip(texts.rows, encoded.states_by_row(), strict=True)):
            if row in self._known:
                own[:] = self._known[row]
            else:
                new.append(number)
        with progress("Frozen layers", len(new)) as advance:
            for start in range(0, len(new), ROWS_PER_COPY):
                chunk = np.array(new[start : start + ROWS_PER_COPY])
                states[kept.token_index(chunk)] = with_frozen_states(encoder, rows.take(chunk), advance=advance).states
        return encoded


@dataclass
class _FixTrainer(Trainer):
    """Each network that a method asks for starts as a copy of `start`, with its head if that is kept and fits."""

    start: Any = None
    keeps_head: bool = True
    any_head_fits: bool = False
    latest: Any = field(default=None, init=False)

    def new_network(self, make_head: Any = None) -> Network:
        self.latest = _copy(self.start)
        network = self.latest.network
        if not (self.keeps_head and self.any_head_fits):
            head: nn.Module = super().new_network(make_head).head
            if not self.keeps_head or getattr(head, "spec", None) != network.head.spec:
                network.head = head
        return network


def _copy(predictor: NetworkPredictor) -> NetworkPredictor:
    """In one step, so that the network and a stock model go on sharing their weights."""
    network, stock = deepcopy((predictor.network, predictor.stock))
    return replace(predictor, network=network, stock=stock)
