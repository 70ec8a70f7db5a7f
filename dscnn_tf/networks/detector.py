"""The detector: a MobileNet, a feature pyramid down to stride 8 and back, and a head at each stride.

In: `image` (B, H, W, 3), uint8 RGB, of any whole number of cells.
Out: `cells` (B, A, 5), as `dscnn_tf.cells` reads them.
"""

import keras
from keras import layers, ops

from dscnn_tf.cells import STRIDES, cell_boxes, cell_table
from dscnn_tf.networks.backbones import mobilenet
from dscnn_tf.networks.layers import Convolutions, Tensor, centre, standardise

_WIDTHS = (48, 96, 128)  # At each stride.
_FIRST_OUTPUTS = (-5.0, 0.7, 0.7, 0.7, 0.7)  # Few cells show a subject, and it reaches two strides each way.


def build_detector(
    *, folded: bool = False, centred: bool = False, synchronized: bool = False, placed: bool = False
) -> keras.Model:
    """A network with random weights. If `placed`, a cell gives its logit, box, centre and stride (8)."""
    image = keras.Input((None, None, 3), dtype="uint8", name="image")
    convolve = Convolutions(folded, synchronized)
    stages = mobilenet((centre if centred else standardise)(image), "stem", convolve)

    x = convolve(stages[-1], "deep", _WIDTHS[-1])
    levels = [x]
    for stride, width, stage in zip(STRIDES[1::-1], _WIDTHS[1::-1], stages[1::-1], strict=True):
        above = _PixelShuffle()(convolve(x, f"down{stride}", 4 * width, relu=False))
        x = layers.ReLU()(layers.Add()([above, convolve(stage, f"across{stride}", width, relu=False)]))
        x = convolve(x, f"mix{stride}", width, 3)
        levels.insert(0, x)

    outputs = []
    for stride, width, level in zip(STRIDES, _WIDTHS, levels, strict=True):
        if stride > STRIDES[0]:
            x = layers.Add()([level, convolve(x, f"up{stride}", width, 3, stride=2)])
            x = convolve(x, f"remix{stride}", width, 3)
        head = layers.Conv2D(
            5,
            1,
            kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
            bias_initializer=lambda _, dtype: ops.convert_to_tensor(_FIRST_OUTPUTS, dtype),
            dtype="float32",
            name=f"cells{stride}",
        )
        rows = layers.Reshape(
            (-1, 5), dtype="float32", name=f"cells{stride}_rows"
        )  # Its name keeps it float.
        outputs.append(rows(head(convolve(x, f"head{stride}", width, 3))))
    cells = layers.Concatenate(axis=1, dtype="float32", name="cells")(outputs)
    if placed:
        cells = _Placed(dtype="float32")(cells, image)
    return keras.Model({"image": image}, {"cells": cells}, name="dscnn_detector")


class _PixelShuffle(layers.Layer):
    """Upsampling that needs no shape, so that one exported model takes images of any size."""

    def call(self, x: Tensor) -> Tensor:
        return ops.depth_to_space(x, 2)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int | None, ...]:
        return shape[0], None, None, shape[-1] // 4


class _Placed(layers.Layer):
    def call(self, cells: Tensor, image: Tensor) -> Tensor:
        count, height, width, _ = ops.shape(image)
        table = cell_table(width, height, ops)
        parts = [cells[..., :1], cell_boxes(cells, table, ops), ops.tile(table[None], (count, 1, 1))]
        return ops.concatenate(parts, axis=-1)

    def compute_output_shape(self, cells_shape: tuple[int, ...]) -> tuple[int, ...]:
        return *cells_shape[:2], 8
