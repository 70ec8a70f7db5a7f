"""The contract that both networks keep.

In: `crop` (B, H, W, 3), uint8 RGB, and `windows` (B, K, 4), in shares of the crop's width and height.
Out: `logits` (B, K, L + 1), first for no joint, and `offsets` (B, K, L, 2), in the window's frame (Eq. 1).
"""

import keras

from dscnn_tf.networks import fast, paper
from dscnn_tf.networks.layers import Convolutions, centre, standardise
from dscnn_tf.networks.settings import NetworkSettings
from dscnn_tf.windows import Grid


def build_network(
    settings: NetworkSettings,
    joints: int,
    *,
    folded: bool = False,
    centred: bool = False,
    synchronized: bool = False,
    grid: Grid | None = None,
) -> keras.Model:
    """A network with random weights. `fast` takes its windows from `grid`, if given, at less cost."""
    inputs = {"crop": keras.Input((*settings.input_size[::-1], 3), dtype="uint8", name="crop")}
    if grid is None:
        inputs["windows"] = keras.Input((None, 4), dtype="float32", name="windows")
    score = fast.score_windows if settings.architecture == "fast" else paper.score_windows
    convolve = Convolutions(folded, synchronized)
    crop = (centre if centred else standardise)(inputs["crop"])
    outputs = score(crop, inputs.get("windows", grid), settings, joints, convolve)
    return keras.Model(inputs, outputs, name=f"dscnn_{settings.architecture}")
