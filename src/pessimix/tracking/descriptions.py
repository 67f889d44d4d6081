"""What MLflow's pages call a run, and say of a run or a model."""

import re
from collections.abc import Callable, Mapping

from pessimix.files import fingerprint

WRITTEN = "pessimix_description"  # a hash of the last description that was written here
TRAINING = re.compile(r"(fixed )?(.+?)( K=\S+ α=\S+)? seed=(\S+)")


def run_name(training: str) -> str:
    """With what tells runs apart first, since a list shows only the start of a name."""
    if not (parts := TRAINING.fullmatch(training)):
        return training
    fixed, method, settings, seed = parts.groups("")
    return f"s{seed} fixed {method}" if fixed else f"s{seed}{settings.replace('=', '')} {method}"


def describe(
    text: str,
    earlier: str | None,
    tags: Mapping[str, str],
    write: Callable[[str], object],
    set_tag: Callable[[str, str], object],
) -> None:
    """Replace the earlier description, unless someone has written or edited it."""
    if text != (earlier or "") and (not earlier or tags.get(WRITTEN) == fingerprint(earlier)):
        write(text)
        set_tag(WRITTEN, fingerprint(text))
