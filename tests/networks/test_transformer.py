import keras
import numpy as np
import pytest
import safetensors.numpy
from scipy.special import erf, softmax

from dscnn_tf.errors import InputError
from dscnn_tf.networks import transformer
from dscnn_tf.networks.build import build_network
from dscnn_tf.networks.settings import NetworkSettings
from dscnn_tf.networks.weights import fold, get_weights, load_imagenet, set_weights
from dscnn_tf.training.objective import compile_network
from dscnn_tf.training.recipe import Recipe
from dscnn_tf.windows import Grid

WIDTH = 128
GRID = Grid((0.75,), 0.25)
SHAPE = {"backbone": "dinov2-small", "crop_size": 32, "dense_width": 16}


@pytest.fixture(autouse=True)
def shallow(monkeypatch):
    monkeypatch.setattr(transformer, "_BLOCKS", 2)
    monkeypatch.setitem(transformer.WIDTHS, "dinov2-small", WIDTH)


def published():
    """Random weights in Hugging Face's layout, for 2 x 2 patches."""
    shapes = {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 5, WIDTH)}
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    for block in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{block}.attention.{name}"] = WIDTH, WIDTH
        layers |= {f"{block}.mlp.fc1": (4 * WIDTH, WIDTH), f"{block}.mlp.fc2": (WIDTH, 4 * WIDTH)}
        layers |= {f"{block}.norm{n}": (WIDTH,) for n in (1, 2)}
        shapes |= {f"{block}.layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}


def by_definition(tensors, pixels):
    def dense(name, x):
        return x @ tensors[f"{name}.weight"].reshape(-1, x.shape[-1]).T + tensors[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return standard * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    patches = pixels.reshape(2, 14, 2, 14, 3).transpose(0, 2, 4, 1, 3).reshape(4, -1)
    x = np.vstack(
        [tensors["embeddings.cls_token"][0], dense("embeddings.patch_embeddings.projection", patches)]
    )
    x += tensors["embeddings.position_embeddings"][0]
    for block in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            dense(f"{block}.attention.attention.{name}", norm(f"{block}.norm1", x)).reshape(5, -1, 64)
            for name in ("query", "key", "value")
        )
        mixed = np.einsum("hqk,khc->qhc", softmax(np.einsum("qhc,khc->hqk", q, k) / 8, axis=-1), v)
        change = dense(f"{block}.attention.output.dense", mixed.reshape(5, -1))
        x += change * tensors[f"{block}.layer_scale1.lambda1"]
        wide = dense(f"{block}.mlp.fc1", norm(f"{block}.norm2", x))
        change = dense(f"{block}.mlp.fc2", wide * (1 + erf(wide / np.sqrt(2))) / 2)
        x += change * tensors[f"{block}.layer_scale2.lambda1"]
    return norm("layernorm", x)[1:].reshape(2, 2, -1)


def test_published_weights_give_the_published_function(tmp_path):
    safetensors.numpy.save_file(tensors := published(), file := tmp_path / "model.safetensors")
    crop = keras.Input((32, 32, 3))
    stem = keras.Model(crop, transformer.dinov2(crop, "dinov2-small", "body", 0.1))
    load_imagenet(stem, file)
    pixels = np.random.default_rng(1).normal(0, 0.2, (1, 32, 32, 3)).astype(np.float32)
    expected = by_definition(tensors, np.asarray(keras.ops.image.resize(pixels, (28, 28))))
    np.testing.assert_allclose(stem(pixels)[0], expected, atol=1e-3)


def test_the_positions_are_resized_to_the_crop(tmp_path):
    safetensors.numpy.save_file(published(), file := tmp_path / "model.safetensors")
    load_imagenet(
        network := build_network(NetworkSettings(**SHAPE | {"crop_size": 64, "crop_width": 32}), 2), file
    )
    table = get_weights(network)["body.embeddings/table"]
    assert table.shape == (4, 2, WIDTH)
    assert table.std() > 0.2  # A new table's is 0.02.


def test_folding_and_centring_change_nothing():
    settings = NetworkSettings(**SHAPE)
    network = build_network(settings, 2, grid=GRID)
    quick = build_network(settings, 2, grid=GRID, folded=True, centred=True)
    set_weights(quick, fold(get_weights(network), centred=True))
    crops = {"crop": np.random.default_rng(0).integers(256, size=(1, 64, 64, 3), dtype=np.uint8)}
    np.testing.assert_allclose(quick(crops)["logits"], network(crops)["logits"], atol=1e-5)


def test_the_pretrained_layers_learn_slowly_and_the_earliest_most_slowly():
    recipe = Recipe.of(**SHAPE, optimizer="muon", schedule="stepped", steps=9, learning_rate=1.0)
    compile_network(network := build_network(recipe.network, 2, grid=GRID), recipe, GRID)
    before = get_weights(network)
    network.optimizer.apply([keras.ops.ones_like(weight) for weight in network.trainable_weights])
    moved = {name: (before[name] - value).mean() for name, value in get_weights(network).items()}
    names = (
        "embeddings/table",
        "encoder.layer.0.mlp.fc1/kernel",
        "encoder.layer.1.norm1/gamma",
        "layernorm/beta",
    )
    assert [moved[f"body.{name}"] for name in names] == pytest.approx([0.0512, 0.064, 0.08, 0.1], rel=0.01)
    assert moved["f7/bias"] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("changes", [{"part_zoom": 1}, {"architecture": "paper"}])
def test_networks_that_cannot_hold_a_transformer_are_refused(changes):
    with pytest.raises(InputError, match="--backbone=dinov2-small"):
        Recipe.of(**SHAPE, **changes)
