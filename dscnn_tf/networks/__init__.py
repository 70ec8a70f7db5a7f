"""The two DS-CNN networks, written in `keras.ops`."""
