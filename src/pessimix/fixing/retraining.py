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
from pessimix.cues.texts import Row, Texts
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
        self._places: dict[Row, int] = {}
        if plan.encoder.frozen_layers:
            known = Texts.from_rows([*problem.train.texts.rows, *dev.texts.rows])
            self._known: TokenRows = self._encode(known)
            self._places = {row: place for place, row in enumerate(known.rows)}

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
        places = np.array([self._places.get(row, -1) for row in texts.rows])
        with progress("Frozen layers", int((places < 0).sum())) as advance:
            for chunk in np.split(np.arange(len(rows)), range(ROWS_PER_COPY, len(rows), ROWS_PER_COPY)):
                if len(old := chunk[places[chunk] >= 0]):
                    states[kept.token_index(old)] = self._known.take(places[old]).states
                if len(new := chunk[places[chunk] < 0]):
                    states[kept.token_index(new)] = with_frozen_states(encoder, rows.take(new), advance=advance).states
        return replace(kept, states=states)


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
