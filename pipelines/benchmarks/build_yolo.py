"""Writes YOLO26n-pose's network at 640 x 480 as ONNX, with random weights, for `benchmark_scenes.py` to time.

It runs in an environment of its own, because ultralytics has the AGPL and brings another OpenCV:

python -m venv yolo && yolo/bin/pip install torch ultralytics onnx
yolo/bin/python pipelines/benchmarks/build_yolo.py yolo26n-pose.onnx
"""

import os
import sys
import tempfile


def main(output: str) -> None:
    import torch
    from ultralytics.nn.tasks import PoseModel

    torch.manual_seed(0)
    model, photo = PoseModel("yolo26n-pose.yaml", nc=1, verbose=False), torch.rand(1, 3, 480, 640)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.train()(photo)  # Unnormalised, the activations fade to subnormal numbers, which are slow.
    model = model.eval().fuse(verbose=False)
    head = model.model[-1]
    head.export, head.format = True, "onnx"  # As ultralytics exports it: the poses, and nothing for training.
    torch.onnx.export(model, (photo,), output, input_names=["images"], dynamo=False)
    print(f"{output}: {sum(weights.numel() for weights in model.parameters()):,} parameters.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": settings}
        main(*sys.argv[1:])
