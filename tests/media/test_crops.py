"""Crops of images so large that they are first reduced by blocks of pixels."""

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.media.crops import crop


@given(st.floats(0, 40), st.floats(0, 40), st.floats(50, 215))
def test_a_much_reduced_crops_pixels_come_from_their_places(x, y, length):
    rows, columns = np.mgrid[:256, :256].astype(np.uint8)
    pixels = crop(np.stack([columns, rows, rows], axis=-1), np.array([x, y, x + length, y + length]), (8, 8))
    along = (np.arange(1, 7) + 0.5) * length / 8 - 0.5
    np.testing.assert_allclose(pixels[4, 1:7, 0], x + along, atol=1.5)
    np.testing.assert_allclose(pixels[1:7, 4, 1], y + along, atol=1.5)


@pytest.mark.parametrize("size", [(61, 83), (40, 50), (17, 23)])
def test_a_shrunken_photo_is_pillows_own_within_rounding(person, size):
    image = person.image[:509, 3:]  # A view, whose last block of rows is short.
    expected = PIL.Image.fromarray(image).resize(size, PIL.Image.Resampling.BILINEAR, reducing_gap=2)
    np.testing.assert_allclose(crop(image, np.array([0, 0, 509, 509]), size), np.array(expected, int), atol=2)


def test_white_stays_white_however_many_rows_are_summed():
    image = np.full((2000, 4, 3), 255, np.uint8)
    assert (crop(image, np.array([0, 0, 4, 2000]), (2, 2)) == 255).all()


def test_a_crop_that_is_made_in_halves_has_no_seam(person):
    expected = PIL.Image.fromarray(person.image).resize((301, 333), PIL.Image.Resampling.BILINEAR)
    found = crop(person.image, np.array([0, 0, 512, 512]), (301, 333))
    np.testing.assert_allclose(found, np.array(expected, int), atol=1)
