"""Running a task's models on rows that no stage has predicted."""

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.files import read_json
from pessimix.model.discount import Discount
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.pipeline import paths
from pessimix.predictors.base import Scores
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.stored import KnownPredictor


class FreshRows:
    """The models share their frozen layers, so those run over each set once."""

    def __init__(self, task: str) -> None:
        self.task, self._encoded = task, dict[int, TokenRows]()

    def score(self, model: str, seed: int, texts: Texts) -> Scores:
        from pessimix.model.network import with_frozen_states
        from pessimix.predictors.classifier import Classifier

        device = DeviceSettings(**read_json(paths.shared_stamp("device")))
        opened = Classifier.from_pretrained(paths.run(self.task, model, seed), device.device, device.precision)
        opened.network.encoder.freeze(opened.manifest.training["params"]["encoder"]["frozen_layers"])
        if id(texts) not in self._encoded:
            rows, _ = tokenize(opened.tokenizer, texts.segments, opened.manifest.max_length)
            self._encoded[id(texts)] = with_frozen_states(opened.network.encoder, rows)
        answered = KnownPredictor(opened.labels, opened.network.predict(self._encoded[id(texts)]))
        return under_rule(answered, "mixture", Discount.read(paths.discount(self.task, model, seed))).score(texts)
