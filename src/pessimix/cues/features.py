from pessimix.cues.kinds.feature import varying_features

__all__ = ["varying_features"]
