"""How many tokens a model can read."""

from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.tokenization_utils_base import LARGE_INTEGER


def longest_input(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int | None:
    """None if neither sets a limit, as with XLNet and T5, whose positions are relative."""
    # RoBERTa and its kin count positions from just past the pad token.
    embeddings = getattr(model.base_model, "embeddings", None)
    pad_position = getattr(embeddings, "padding_idx", None) if hasattr(embeddings, "position_embeddings") else None
    return stated_limit(model.config, tokenizer, 0 if pad_position is None else pad_position + 1)


def stated_limit(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase, first_position: int = 0) -> int | None:
    positions = (getattr(config.get_text_config(), "max_position_embeddings", None) or 0) - first_position
    # A tokenizer with no limit gives a huge number, and a config gives -1 or nothing.
    return min(
        (int(limit) for limit in (positions, tokenizer.model_max_length) if 0 < limit < LARGE_INTEGER), default=None
    )
