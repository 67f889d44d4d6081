"""Where programs written against version 0.1 import the class that `pessimix.load` returns."""

from pessimix.predictors.classifier import Classifier

__all__ = ["Classifier"]
