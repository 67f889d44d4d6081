"""A model as files that onnxruntime and tokenizers can serve, with no PyTorch."""
