"""Anything that has labels and gives probabilities for texts."""
