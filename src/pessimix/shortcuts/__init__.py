"""Finding the patterns that a model relies on, and testing whether they are shortcuts."""
