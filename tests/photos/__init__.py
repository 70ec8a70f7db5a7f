"""Two real photos of one person each, credited in README.md. Their boxes and joints are model-labelled."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf.media.images import read_image


@dataclass(frozen=True)
class Photo:
    name: str
    box: tuple  # The person's tight box.
    joints: dict  # The places of those that are plainly in view, by name.

    @property
    def path(self):
        return Path(__file__).with_name(f"{self.name}.jpg")

    @property
    def image(self):
        return read_image(self.path)

    def errors(self, names, joints):
        """How far in pixels each of a pose's joints (L, 2) is from its label, where it has one."""
        found = dict(zip(names, joints, strict=True))
        return {n: float(np.linalg.norm(found[n] - place)) for n, place in self.joints.items() if n in found}


ASTRONAUT = Photo(  # From the front, down to the waist.
    "astronaut",
    (20, 15, 365, 512),
    {
        "head_top": (232, 18),
        "nose": (224, 123),
        "left_eye": (246, 103),
        "right_eye": (203, 101),
        "left_ear": (273, 127),
        "right_ear": (177, 120),
        "neck": (219, 196),
        "left_shoulder": (320, 287),
        "right_shoulder": (88, 271),
        "right_elbow": (62, 450),
    },
)
CAMERAMAN = Photo(  # From his right, down to the thighs, in grey.
    "camera",
    (0, 63, 332, 512),
    {
        "head_top": (232, 69),
        "nose": (251, 168),
        "right_eye": (234, 148),
        "right_ear": (188, 140),
        "neck": (174, 160),
        "right_shoulder": (100, 175),
        "right_elbow": (65, 325),
        "right_wrist": (180, 255),
        "left_elbow": (245, 293),
        "left_wrist": (293, 240),
    },
)
