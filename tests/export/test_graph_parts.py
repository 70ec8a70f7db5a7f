"""The SavedModel's graph does to bytes and boxes what prediction does."""

import io

import numpy as np
import PIL.Image
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from keras import ops

from dscnn_tf import cells, geometry
from dscnn_tf.export import decoding, pixels, whole_photos
from dscnn_tf.media.images import decode_image
from dscnn_tf.spec import DetectorSpec, ModelSpec, find_model

IMAGE = np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8)
decode = tf.function(decoding.decode, input_signature=[tf.TensorSpec((), tf.string)])


def encoded(form, orientation=None, order="<", mode="RGB"):
    exif, file = PIL.Image.Exif(), io.BytesIO()
    exif.endian = order
    exif.update({271: "A maker", **({} if orientation is None else {274: orientation})})
    PIL.Image.fromarray(IMAGE).convert(mode).save(file, form, exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
@pytest.mark.parametrize("order", "<>")
def test_a_photo_is_turned_upright(form, order):
    for orientation in (None, *range(10)):
        data = encoded(form, orientation, order)
        np.testing.assert_allclose(
            decode(data), decode_image(data, "photo"), atol=2, err_msg=str(orientation)
        )


@pytest.mark.parametrize(("form", "mode"), [("JPEG", "L"), ("PNG", "P"), ("PNG", "RGBA")])
def test_other_modes_become_rgb(form, mode):
    data = encoded(form, mode=mode)
    np.testing.assert_allclose(decode(data), decode_image(data, "photo"), atol=2)


@given(arrays(np.float32, (2, 3, 2), elements=st.floats(0, 500, width=32)), st.floats(0.5, 2))
def test_boxes_are_framed_alike(joints, aspect):
    boxes = geometry.tight_box(joints).astype(np.float32)
    np.testing.assert_allclose(pixels.tight_box(joints), boxes, atol=1e-3)
    np.testing.assert_allclose(
        pixels.fitted(geometry.scaled(tf.constant(boxes), geometry.PATCH_SCALE), aspect),
        geometry.patch_around(boxes, aspect),
        atol=1e-2,
    )
    np.testing.assert_allclose(pixels.grown(boxes[0], 0.05), geometry.grown(boxes[0], 0.05), atol=1e-3)


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_any_image_is_scaled_to_whole_cells(width, height):
    size = cells.input_size(np.float32([width, height]), 384)
    assert size.max() == 384
    assert size.min() >= 32
    assert not (size % 32).any()
    np.testing.assert_array_equal(cells.input_size(tf.constant([width, height], tf.float32), 384, ops), size)


@pytest.mark.parametrize("turns", range(4))
def test_a_crop_is_turned_alike(turns):
    np.testing.assert_array_equal(pixels.turned(IMAGE, tf.constant(turns)), np.rot90(IMAGE, turns))


@pytest.mark.parametrize(("least_area", "count"), [(0, 2), (900, 1), (10**4, 0)])
def test_the_graph_gives_no_pose_to_a_box_that_is_too_small(least_area, count):
    def poses(image, patches, shown):
        joints = tf.tile(geometry.centres(patches)[:, None], (1, 19, 1))
        return {"joints": joints, "scores": tf.ones_like(joints[..., 0])}

    found = whole_photos.detected(
        tf.zeros((200, 200, 3), tf.uint8),
        ModelSpec.read(find_model(None)),
        poses,
        lambda image: (tf.constant([[0.0, 0, 30, 30], [100, 100, 120, 144]]), tf.ones(2)),
        DetectorSpec("savedmodel", 512, least_area=least_area),
    )
    assert len(found["boxes"]) == count
