"""The ways to find candidates, by the names that a finding's `proposed_by` gives. An audit runs them all."""

from pessimix.shortcuts.proposers import attribution, features, named, suspects, vocabulary
from pessimix.shortcuts.proposers.base import Proposer

PROPOSERS: dict[str, Proposer] = {
    "user": named.propose,
    "scan": suspects.propose,
    "attribution": attribution.propose,
    "vocabulary": vocabulary.propose,
    "features": features.propose,
}
