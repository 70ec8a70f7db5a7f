"""Small stand-ins for the files that the manual's examples name. `PROPS` says which name gets which."""

import json
import re
import shutil
from pathlib import Path

import av
import numpy as np
import PIL.Image
import scipy.io

from dscnn_tf.media.images import write_image
from dscnn_tf.skeleton import COCO, LSP
from tests import synthetic
from tests.labels.builders import coco, write
from tests.manual.pages import ROOT
from tests.photos import ASTRONAUT
from tests.prediction.fakes import film

LSP_TRAINING_PHOTOS, LSP_TEST_PHOTOS = 6, 3
_SAMPLES = ROOT / "records" / "samples" / "v2"  # Records, a run and models of `synthetic`'s creature.
_SIDE = 96  # Of a data set's photos.


def box_in(image):
    """The astronaut's box in a copy of her photo of any size."""
    return np.multiply(ASTRONAUT.box, np.tile(image.shape[1::-1], 2)) / 512


def poses(count=LSP_TEST_PHOTOS, skeleton=LSP):
    """Made-up labels, (count, L, 2)."""
    return np.random.default_rng(0).uniform(20, _SIDE - 20, (count, len(skeleton), 2))


def _people(folder, names):
    """Photos that all differ, since a copy of a training photo is not scored."""
    folder.mkdir(parents=True, exist_ok=True)
    small = np.asarray(PIL.Image.fromarray(ASTRONAUT.image).resize((_SIDE, _SIDE)))
    for number, name in enumerate(names):
        write_image(folder / name, np.roll(small, number + len(name), axis=1))
    return names


def _photos(folder):
    _people(folder, [f"{number:012}.jpg" for number in (1, 2)])


def _lsp(folder):
    numbers = range(1, LSP_TRAINING_PHOTOS + LSP_TEST_PHOTOS + 1)
    names = _people(folder / "images", [f"im{number:04}.jpg" for number in numbers])
    table = np.pad(poses(len(names)), ((0, 0), (0, 0), (0, 1)))
    scipy.io.savemat(folder / "joints.mat", {"joints": table.transpose(2, 1, 0)})


def _lsp_extended(folder):
    names = _people(folder / "images", ["im00001.jpg", "im00002.jpg"])
    table = np.pad(poses(len(names)), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    scipy.io.savemat(folder / "joints.mat", {"joints": table.transpose(1, 2, 0)})


def _coco(path):
    names = _people(path.parent, [f"{number:012}.jpg" for number in (1, 2, 3)])
    images = [
        {"id": n, "file_name": name, "width": _SIDE, "height": _SIDE} for n, name in enumerate(names, 1)
    ]
    points = np.pad(poses(len(names), COCO), ((0, 0), (0, 0), (0, 1)), constant_values=2)
    annotations = [
        {"id": n, "image_id": n, "category_id": 1, "keypoints": own.ravel().tolist(), "bbox": [4, 3, 80, 90]}
        for n, own in enumerate(points, 1)
    ]
    categories = [{"id": 1, "name": "person", "keypoints": COCO.joints}]
    coco(path, annotations, images=images, categories=categories)


def _deeplabcut(folder):
    clip, rng = folder / "labeled-data" / "clip", np.random.default_rng(7)
    parts = [joint for joint in synthetic.JOINTS for _ in "xy"]
    rows = [
        ["scorer", *["me"] * len(parts)],
        ["bodyparts", *parts],
        ["coords", *"xy" * len(synthetic.JOINTS)],
    ]
    write(folder / "config.yaml", f"scorer: me\nbodyparts: {list(synthetic.JOINTS)}\n")
    clip.mkdir(parents=True)
    for number in range(26):  # The examples hold out 20.
        image, joints = synthetic.creature(rng)
        write_image(clip / f"img{number:03}.png", image)
        rows.append([f"labeled-data/clip/img{number:03}.png", *map(str, joints.ravel())])
    write(clip / "CollectedData_me.csv", "\n".join(map(",".join, rows)))


def _sleap(path):
    import sleap_io

    image, joints = synthetic.creature(np.random.default_rng(0))
    video = sleap_io.load_video(str(film(path.with_suffix(".mp4"), [image] * 4)))
    skeleton = sleap_io.Skeleton(list(synthetic.JOINTS))
    frames = [
        sleap_io.LabeledFrame(video, n, [sleap_io.Instance.from_numpy(joints, skeleton)]) for n in range(4)
    ]
    sleap_io.save_slp(sleap_io.Labels(frames), str(path))


def _clip(path):
    film(path, [ASTRONAUT.image] * 2)


def _creatures_clip(path):
    film(path, [synthetic.creature(np.random.default_rng(seed))[0] for seed in range(4)])


def _raw_stream(path):
    with av.open(path, "w", "h264") as file:
        stream = file.add_stream("libx264", 25, width=64, height=64)
        for frame in [av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8)), None]:
            file.mux(stream.encode(frame))


def _run(folder):
    shutil.copytree(_SAMPLES / "run", folder)
    content = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(content | {"records": str(_SAMPLES / "records")}))


def _results(path):
    _clip(clip := path.with_suffix(".mp4"))
    synthetic.dscnn("predict", clip, f"--output={path}", "--detector=none")


PROPS = {  # The first pattern that matches all of a name decides.
    r".*\.jpg": lambda path: shutil.copy(ASTRONAUT.path, path),
    r"(session|mice|mouse|flies/clip)\.mp4": _creatures_clip,
    r".*\.mp4": _clip,
    r".*\.h264": _raw_stream,
    r".*\.jsonl": _results,
    r".*\.mat": lambda path: scipy.io.savemat(path, {"pred": poses().transpose(2, 1, 0)}),
    r".*(train|val)\w*\.json": _coco,
    r"pipelines/.*": lambda path: path.symlink_to(ROOT / path),
    r"records/.*": lambda folder: shutil.copytree(_SAMPLES / "records", folder),
    r"runs/.*": _run,
    r"mice|mouse|models/.*": lambda folder: shutil.copytree(_SAMPLES / "litert", folder),
    r"lsp": _lsp,
    r"lspet": _lsp_extended,
    r"openfield": _deeplabcut,
    r"round2": lambda folder: synthetic.write_labels(folder, 3),
    r"flies/clip\.slp": _sleap,
    r".*/": _photos,
}


def provide(names):
    """Makes each of these that is missing from the current folder, if it is a prop."""
    for name in names:
        path = Path(name)
        build = next((build for pattern, build in PROPS.items() if re.fullmatch(pattern, name)), None)
        if build and (Path.cwd() / path).resolve().is_relative_to(Path.cwd().resolve()) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            build(path)
