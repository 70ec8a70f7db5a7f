"""Labelled photos of a creature made of three coloured discs, and ways to run the commands on them."""

import json
import os
import subprocess
import sys

import cv2
import numpy as np

from dscnn_tf.cli.main import run
from dscnn_tf.media.images import write_image

JOINTS = ("snout", "belly", "tail")
COLOURS = ((255, 0, 0), (0, 255, 0), (0, 0, 255))
TINY = (
    *("--start=random", "--backbone=resnet18", "--stages=2", "--crop_size=64", "--shared_blocks=0"),
    *("--attention=1", "--dense_width=32", "--colour=0", "--batch_size=8"),
)


def creature(rng, size=(96, 80)):
    """An image and its joints (3, 2)."""
    angle = rng.uniform(0, 2 * np.pi)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    centre = np.array(size) / 2 + rng.uniform(-4, 4, 2)
    joints = (
        np.round([centre + 30 * along, centre + rng.uniform(-12, 12) * across, centre - 30 * along]) + 0.5
    )
    image = rng.integers(90, 130, (*size[::-1], 3), dtype=np.uint8)
    for joint, colour in zip(joints, COLOURS, strict=True):
        cv2.circle(image, joint.astype(int).tolist(), 5, colour, cv2.FILLED)
    return image, joints


def herd(rng, count):
    """An image of four quarters, that many of which hold a creature, and their joints (count, 3, 2)."""
    image, poses = rng.integers(90, 130, (160, 192, 3), dtype=np.uint8), np.zeros((count, 3, 2))
    for pose, (x, y) in zip(poses, rng.permutation([(0, 0), (96, 0), (0, 80), (96, 80)]), strict=False):
        image[y : y + 80, x : x + 96], pose[:] = creature(rng)
        pose += (x, y)
    return image, poses


def write_labels(folder, count, names=JOINTS, herds=False):
    """With `herds`, the photos show 0, 1, 2 and 3 creatures in turn."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, images, annotations = np.random.default_rng(0), [], []
    for index in range(count):
        image, poses = herd(rng, index % 4) if herds else creature(rng)
        name = f"{index}.png" if len(poses) else f"empty{index}.png"
        write_image(folder / name, image)
        height, width, _ = image.shape
        images.append({"id": index, "file_name": name, "width": width, "height": height})
        for joints in poses.reshape(-1, 3, 2):
            points = [value for x, y in joints.tolist() for value in (x, y, 2)]
            annotations.append(
                {"id": len(annotations), "image_id": index, "category_id": 1, "keypoints": points}
            )
    category = {"id": 1, "name": "creature", "keypoints": list(names), "skeleton": [[1, 2], [2, 3]]}
    content = {"images": images, "annotations": annotations, "categories": [category]}
    (folder / "labels.json").write_text(json.dumps(content))
    return folder


def dscnn(*arguments):
    """Runs a command here, which must succeed."""
    assert run([str(argument) for argument in arguments]) == 0


def refusal(capsys, *arguments):
    """The one line with which a command refuses."""
    capsys.readouterr()
    assert run([str(argument) for argument in arguments]) == 2
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


def start(*arguments, **environment):
    """Starts a command in a process of its own."""
    command = [sys.executable, "-m", "dscnn_tf", *map(str, arguments)]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    """Waits for a process, which must succeed, and returns what it wrote to standard error."""
    try:
        _, errors = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return errors
