from pessimix.predictors.adjusted import Thresholded, with_threshold, without_threshold

__all__ = ["Thresholded", "with_threshold", "without_threshold"]
