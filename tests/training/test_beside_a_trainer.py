"""A user's own `transformers.Trainer` and Pessimix's training in one process, in either order."""

import pandas as pd
import tiny
import torch
from accelerate.state import AcceleratorState
from transformers import AutoModelForSequenceClassification, Trainer, TrainingArguments

import pessimix


def test_a_model_that_a_trainer_left_in_bf16_is_fixed_and_the_trainer_runs_again(tmp_path, request):
    request.addfinalizer(lambda: AcceleratorState._reset_state(reset_partial_state=True))
    tokenizer = tiny.tokenizer()
    texts = [
        f"{('good ' if row % 2 else 'bad ') * 4}{'cat' if row % 4 in (1, 2) else 'dog'} {row}" for row in range(80)
    ]
    rows = [{**tokenizer(text), "labels": row % 2} for row, text in enumerate(texts)]

    def users_training():
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(tiny.config())
        settings = {"bf16": True, "use_cpu": True, "max_steps": 40, "learning_rate": 1e-2, "save_strategy": "no"}
        arguments = TrainingArguments(str(tmp_path), disable_tqdm=True, **settings)
        trainer = Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
        trainer.train()
        assert trainer.accelerator.mixed_precision == "bf16"
        return model

    ours = tiny.trainer(32)
    ours.erm()
    model = users_training()
    again = tiny.trainer(32)
    again.erm()
    assert again.history == ours.history

    table = pd.DataFrame({"text": texts, "label": [f"LABEL_{row % 2}" for row in range(80)]})
    fixed = pessimix.fix((model, tokenizer), table, text="text", label="label", cues={"pets": ["cat"]}, epochs=1)
    assert [answer["label"] for answer in fixed.predict(texts[:2])] == ["LABEL_0", "LABEL_1"]
    users_training()
