"""Styles and topics that nobody named: clusters of rows that exist within the labels, and go with one of them."""

from collections.abc import Iterator

from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.sample import Sample

UNFAIRNESS = 0.85
FEWEST_ROWS, MOST_ROWS = 100, 6_000
COMPONENTS, CLUSTERS, STEPS = 30, (2, 5), 10
LEAST_BITS, LEAST_SHARE = 0.03, 0.04
SAME_CLUSTER = 0.5


def find(sample: Sample) -> Iterator[Candidate]:
    yield from ()
