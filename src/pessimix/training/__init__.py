"""The one training loop, its checkpoints, the methods over it, and model selection."""
