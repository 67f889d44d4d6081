"""How many tokens a model can read."""

from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.tokenization_utils_base import LARGE_INTEGER

from pessimix.errors import PessimixError, argument

LENGTH_WITH_NO_LIMIT = 4096  # attention's memory grows with the square of the length


def default_length(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int:
    """What someone else's model reads: as much as it does for its owner."""
    return longest_input(model, tokenizer) or LENGTH_WITH_NO_LIMIT


def require_readable_length(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_length: int) -> None:
    least = tokenizer.num_special_tokens_to_add(pair=True) + 2  # a token of each text of a pair
    most = longest_input(model, tokenizer)
    if max_length < least or (most and max_length > most):
        bound = f"needs at least {least}" if max_length < least else f"reads at most {most}"
        raise PessimixError(f"{argument('max_length')} is {max_length}, but the model {bound} tokens.")


def longest_input(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int | None:
    """None if neither sets a limit, as with XLNet and T5, whose positions are relative."""
    # RoBERTa and its kin count positions from just past the pad token.
    embeddings = next((part for name, part in model.named_modules() if name.split(".")[-1] == "embeddings"), None)
    pad_position = getattr(embeddings, "padding_idx", None) if hasattr(embeddings, "position_embeddings") else None
    return stated_limit(model.config, tokenizer, 0 if pad_position is None else pad_position + 1)


def stated_limit(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase, first_position: int = 0) -> int | None:
    positions = (getattr(config.get_text_config(), "max_position_embeddings", None) or 0) - first_position
    # A tokenizer with no limit gives a huge number, and a config gives -1 or nothing.
    return min(
        (int(limit) for limit in (positions, tokenizer.model_max_length) if 0 < limit < LARGE_INTEGER), default=None
    )
