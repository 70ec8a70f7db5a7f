import keras
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.networks.build import build_network
from dscnn_tf.networks.convolution import QuickConv2D
from dscnn_tf.networks.detector import build_detector
from dscnn_tf.networks.layers import FusedNormalization, centre, for_centred, standardise
from dscnn_tf.networks.sampling import SampleWindows
from dscnn_tf.networks.settings import NetworkSettings
from dscnn_tf.networks.weights import carry_over, fold, get_weights, load_imagenet, set_weights
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.windows import Grid

GRID = Grid((0.25, 0.5), 0.25)
CROPS = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
INPUTS = {"crop": CROPS, "windows": np.tile(GRID.windows(), (2, 1, 1))}


def small(**changes):
    """A network that takes `CROPS`."""
    return NetworkSettings(
        **{
            "backbone": "resnet18",
            "stages": 2,
            "crop_size": 64,
            "patch_size": 64,
            "part_zoom": 1,
            "softmax": "joints",
            "attention": 1,
            "dense_width": 16,
        }
        | changes
    )


def shaken(network):
    """Gives every weight an effect, since some start at zero."""
    rng = np.random.default_rng(1)
    weights = {
        name: (value + rng.normal(0, 0.05, value.shape)).astype(np.float32)
        for name, value in get_weights(network).items()
    }
    set_weights(network, weights)
    return weights


@pytest.mark.parametrize("architecture", ["fast", "paper"])
@pytest.mark.parametrize("sources", ["both", "part", "body"])
def test_both_networks_keep_the_contract(architecture, sources):
    network = build_network(small(architecture=architecture, sources=sources), 5)
    assert len(shaken(network)) == len(network.weights)  # No two weights share a name.
    outputs = network(INPUTS)
    assert outputs["logits"].shape == (2, 25, 6)
    assert outputs["offsets"].shape == (2, 25, 5, 2)
    assert np.ptp(outputs["logits"], axis=1).min() > 0
    stems = {layer.name for layer in network._flatten_layers() if layer.name.endswith("_stem")}
    assert stems == {f"{name}_stem" for name in ("part", "body") if sources in (name, "both")}


@pytest.mark.parametrize(
    ("changes", "grid"),
    [
        ({"backbone": "resnet50", "stages": 3}, GRID),
        ({"part_zoom": 2, "crop_width": 32}, Grid((0.25, 0.4), 0.2, 0.5)),
        ({"part_zoom": 2, "crop_width": 32}, Grid((3 / 8,), 1 / 8, 0.5)),  # This one is a convolution.
    ],
)
def test_folding_and_the_grid_form_change_nothing(changes, grid):
    settings = small(**changes)
    network, quick = build_network(settings, 3), build_network(settings, 3, folded=True, grid=grid)
    set_weights(quick, fold(shaken(network)))
    crops = np.resize(CROPS, (2, *settings.input_size[::-1], 3))
    expected = network({"crop": crops, "windows": np.tile(grid.windows(), (2, 1, 1))})
    found = quick({"crop": crops})
    for key in ("logits", "offsets"):
        np.testing.assert_allclose(found[key], expected[key], atol=1e-4 * np.abs(expected[key]).max())


@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-5), ("mixed_bfloat16", 0.02)])
@pytest.mark.parametrize("trainable", [True, False])
def test_fused_normalisation_is_keras_own(policy, tolerance, trainable):
    maps = np.random.default_rng(0).normal(1, 2, (2, 2, 3, 4)).astype(np.float32)

    def outcome(kind):
        layer = kind(momentum=0.5, dtype=policy, trainable=trainable)
        outputs = [keras.ops.cast(layer(maps, training=training), "float32") for training in (True, False)]
        return [*outputs, *layer.get_weights()]

    for found, expected in zip(
        outcome(FusedNormalization), outcome(keras.layers.BatchNormalization), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=tolerance, rtol=tolerance)


@given(st.floats(0.1, 0.5), st.floats(0.1, 0.5), st.floats(0.05, 0.3))
def test_samples_come_from_their_places(x, y, side):
    rows, columns = (np.mgrid[:40, :40] + 0.5) / 40
    ramps = np.stack([columns, rows], axis=-1)[None].astype(np.float32)
    samples = np.asarray(SampleWindows(3)(ramps, np.array([[[x, y, x + side, y + side]]], np.float32)))[0, 0]
    along = side * np.array([1, 3, 5]) / 6
    np.testing.assert_allclose(samples[0, :, 0], x + along, atol=3e-3)
    np.testing.assert_allclose(samples[:, 0, 1], y + along, atol=3e-3)


def test_the_body_patchs_fourth_channel_is_the_windows_mask():
    masker = build_network(small(architecture="paper", sources="body"), 3).get_layer("body_patches")
    patch = np.asarray(
        masker(CROPS[:1].astype(np.float32), np.array([[[0.25, 0.5, 0.5, 0.75]]], np.float32))
    )[0, 0]
    expected = np.zeros((64, 64))
    expected[32:48, 16:32] = 1
    np.testing.assert_array_equal(patch[..., 3], expected)
    np.testing.assert_allclose(patch[..., :3], CROPS[0], atol=1e-3)


def test_alexnet_reads_torchvisions_layout(tmp_path):
    shapes = {
        0: (64, 3, 11, 11),
        3: (192, 64, 5, 5),
        6: (384, 192, 3, 3),
        8: (256, 384, 3, 3),
        10: (256, 256, 3, 3),
    }
    rng, tensors = np.random.default_rng(0), {}
    for index, shape in shapes.items():
        tensors[f"features.{index}.weight"] = rng.random(shape, np.float32)
        tensors[f"features.{index}.bias"] = rng.random(shape[0], np.float32)
    safetensors.numpy.save_file(tensors, file := tmp_path / "alexnet.safetensors")
    network = build_network(small(architecture="paper", backbone="alexnet", patch_size=227), 3)
    load_imagenet(network, file)

    weights = get_weights(network)
    assert weights["f6/kernel"].shape[0] == 2 * 6 * 6 * 256
    assert weights["body.features.0/kernel"].shape == (11, 11, 4, 64)
    for stem in ("part", "body"):
        assert weights[f"{stem}.features.0/kernel"][3, 5, 2, 7] == tensors["features.0.weight"][7, 2, 3, 5]
        np.testing.assert_array_equal(weights[f"{stem}.features.10/bias"], tensors["features.10.bias"])
    with pytest.raises(InputError, match="--backbone"):
        load_imagenet(build_network(small(), 3), file)


def test_joints_that_match_keep_their_heads():
    old, new = build_network(small(), 3), build_network(small(), 2)
    kept = carry_over(new, Skeleton(("L_wrist", "snout")), shaken(old), Skeleton(("a", "b", "left_wrist")))
    assert kept == ["L_wrist"]
    before, after = old(INPUTS), new(INPUTS)
    np.testing.assert_allclose(after["logits"][..., :2], before["logits"][..., ::3], atol=1e-3)
    np.testing.assert_allclose(after["offsets"][:, :, 0], before["offsets"][:, :, 2], atol=1e-3)


def test_weights_carry_over_to_another_crop_and_a_zoomed_part_stem():
    old, new = build_network(small(), 2), build_network(small(crop_size=96, crop_width=32, part_zoom=2), 2)
    weights = shaken(old)
    carry_over(new, Skeleton(("a", "b")), weights, Skeleton(("a", "b")))
    np.testing.assert_array_equal(get_weights(new)["f7/kernel"], weights["f7/kernel"])
    assert get_weights(new)["body_positions/table"].shape == (12, 4, 256)


def test_only_the_zoomed_part_stem_sees_the_finest_detail():
    checks = np.indices((128, 128, 3))[:2].sum(axis=0) % 2
    crops = np.uint8([100 + 60 * checks, np.full_like(checks, 130)])
    for sources, sees in (("part", True), ("body", False)):
        network = build_network(small(part_zoom=2, sources=sources), 2)
        shaken(network)
        fine, flat = np.asarray(network(INPUTS | {"crop": crops})["logits"])
        assert np.allclose(fine, flat, atol=1e-4 * np.abs(flat).max()) != sees


@pytest.mark.parametrize("shape", [(12, 8), (5, 10)])
def test_winograds_convolution_is_the_usual_one(shape):
    maps = np.random.default_rng(0).normal(size=(2, *shape, 256)).astype(np.float32)
    layer = QuickConv2D(8, 3, padding="same", use_bias=False)
    found, expected = layer(maps), keras.ops.conv(maps, layer.kernel, padding="same")
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert not np.array_equal(found, expected)  # Or it was not used.


@pytest.mark.parametrize("shape", [(12, 8), (3, 7)])
def test_the_quick_gradient_is_the_usual_one(shape, monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])  # A GPU keeps the usual one.
    rng = np.random.default_rng(0)
    maps, errors = (tf.constant(rng.normal(size=(3, *shape, depth)), tf.bfloat16) for depth in (256, 8))
    layer = QuickConv2D(8, 3, padding="same", use_bias=False, dtype="mixed_bfloat16")
    layer.build(maps.shape)

    def gradients(convolve, dtype):
        inputs = tf.cast(maps, dtype)
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = convolve(inputs)
        return tape.gradient(outputs, [inputs, layer.kernel.value], tf.cast(errors, dtype))

    traced = tf.function(lambda: gradients(layer, tf.bfloat16), autograph=False).get_concrete_function()
    assert "Conv2DBackpropFilter" not in {operation.type for operation in traced.graph.get_operations()}
    usual = gradients(lambda inputs: tf.nn.conv2d(inputs, layer.kernel, 1, "SAME"), tf.float32)
    for found, expected in zip(gradients(layer, tf.bfloat16), usual, strict=True):
        np.testing.assert_allclose(tf.cast(found, tf.float32), expected, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("task", ["pose", "detector"])
def test_a_network_for_centred_pixels_is_the_same_but_for_its_padding(task, monkeypatch):
    def build(**options):
        if task == "detector":
            return build_detector(**options)
        return build_network(small(part_zoom=2, crop_size=32), 3, grid=GRID, **options)

    monkeypatch.setattr("dscnn_tf.networks.layers._GREY", np.float32([0.485, 0.456, 0.406]) * 255)
    network, quick = build(), build(folded=True, centred=True)
    weights = shaken(network)
    inputs = {"image" if task == "detector" else "crop": CROPS}
    set_weights(quick, fold(weights, centred=True))
    for key, expected in network(inputs).items():
        np.testing.assert_allclose(quick(inputs)[key], expected, atol=1e-3 * np.abs(expected).max())


def test_a_first_convolution_for_centred_pixels_gives_the_same_sums():
    rng = np.random.default_rng(0)
    kernel, bias = rng.normal(size=(3, 3, 3, 4)).astype(np.float32), np.float32([1, 2, 3, 4])
    moved, shifted = for_centred(kernel, bias)
    expected = keras.ops.conv(standardise(CROPS), kernel) + bias
    np.testing.assert_allclose(keras.ops.conv(centre(CROPS), moved) + shifted, expected, atol=1e-3)
