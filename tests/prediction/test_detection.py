import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save_file

from dscnn_tf.geometry import distinct, pairwise_iou, squares
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.detection.detector import LazyDetr, NoDetector
from dscnn_tf.prediction.detection.detr import resized


def tiny_weights(width=16):
    """A random DETR, one layer deep, whose heads always give a person in the image's left half."""
    random, weights = np.random.default_rng(0), {}

    def add(name, *shape, extra=("bias",)):
        weights[f"{name}.weight"] = random.normal(0, 0.1, shape)
        weights.update({f"{name}.{part}": random.uniform(0.5, 1, shape[0]) for part in extra})

    def add_convolution(name, norm, *shape):
        add(f"model.backbone.conv_encoder.model.{name}", *shape, extra=())
        add(f"model.backbone.conv_encoder.model.{norm}", 4, extra=("bias", "running_mean", "running_var"))

    add_convolution("conv1", "bn1", 4, 3, 7, 7)
    for block in (f"layer{stage}.0" for stage in range(1, 5)):
        add_convolution(f"{block}.downsample.0", f"{block}.downsample.1", 4, 4, 1, 1)
        for index, side in enumerate((1, 3, 1), 1):
            add_convolution(f"{block}.conv{index}", f"{block}.bn{index}", 4, 4, side, side)
    for layer in ("model.encoder.layers.0", "model.decoder.layers.0"):
        for name in ("self_attn", "encoder_attn", "final"):
            add(f"{layer}.{name}_layer_norm", width)
        projections = [f"{kind}_attn.{p}_proj" for kind in ("self", "encoder") for p in (*"qkv", "out")]
        for name in ("fc1", "fc2", *projections):
            add(f"{layer}.{name}", width, width)
    add("model.input_projection", width, 4, 1, 1)
    add("model.query_position_embeddings", 5, width)
    add("model.decoder.layernorm", width)
    add("bbox_predictor.layers.0", width, width)
    add("bbox_predictor.layers.1", width, width)
    box = np.array([0.25, 0.5, 0.6, 0.8])
    heads = {
        "bbox_predictor.layers.2": np.log(box / (1 - box)),
        "class_labels_classifier": np.log([1, 18, 1]),
    }
    for name, bias in heads.items():
        weights |= {f"{name}.weight": np.zeros((len(bias), width)), f"{name}.bias": bias}
    return {name: value.astype(np.float32) for name, value in weights.items()}


def test_weights_in_a_folder_give_distinct_boxes_within_the_image(tmp_path):
    save_file(tiny_weights(), tmp_path / "model.safetensors")
    detector = LazyDetr(str(tmp_path))
    for height, width, quick in [(100, 200, False), (333, 77, True), (1, 3000, True)]:
        boxes, confidences = detector(np.zeros((height, width, 3), np.uint8), quick)
        assert boxes == pytest.approx(np.array([[0, 0.1 * height, 0.55 * width, 0.9 * height]]), abs=1e-3)
        assert confidences == pytest.approx([0.9])


def test_the_published_weights_give_the_reference_implementations_boxes(data):
    """The expected values are from Transformers 5.27 on PyTorch 2.13."""
    boxes, confidences = LazyDetr()(read_image(data / "coco/train2017/000000005802.jpg"))
    expected = np.array([[21.14, 69.26, 286.64, 474.48], [393.81, 179.16, 480.64, 440.94]])
    assert boxes[confidences > 0.9] == pytest.approx(expected, abs=0.05)
    assert confidences[:2] == pytest.approx([0.99867, 0.98734], abs=1e-3)


def test_other_weights_are_refused(tmp_path):
    path = tmp_path / "model.safetensors"
    save_file({"fc.weight": np.zeros(3)}, path)
    for content in (path.read_bytes(), b"junk"):
        path.write_bytes(content)
        with pytest.raises(NoDetector, match=r"model\.safetensors: damaged, or not .*--detector=auto"):
            LazyDetr(str(tmp_path))(np.zeros((8, 8, 3), np.uint8))


def test_offline_without_a_copy_the_error_names_the_way_out(tmp_path):
    code = "from dscnn_tf.prediction.detection.detector import LazyDetr; LazyDetr()(None)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    errors = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True).stderr
    assert "NoDetector: facebook/detr-resnet-50: " in errors.splitlines()[-1]
    assert "--detector=auto" in errors.splitlines()[-1]


@pytest.mark.parametrize(
    ("shape", "expected"), [((480, 640), (800, 1066)), ((640, 360), (1333, 750)), ((1, 9000), (1, 1333))]
)
def test_images_are_sized_as_in_the_reference(shape, expected):
    assert resized(np.zeros((*shape, 3), np.uint8), 800).shape[:2] == expected


@given(arrays(int, (12, 2), elements=st.integers(0, 8)), arrays(float, 12, elements=st.floats(0, 1)))
def test_each_box_is_kept_or_repeats_a_surer_one(places, confidences):
    boxes = squares(places, 20.0)
    kept = distinct(boxes, confidences, 0.7)
    same = pairwise_iou(boxes, boxes[kept]) > 0.7
    assert (same[kept] == np.eye(len(kept))).all()
    assert (same & (confidences[kept] >= confidences[:, None])).any(axis=1).all()
