"""From a training run to a SavedModel, a LiteRT model or an ONNX model."""
