"""Builds a model and a detector like the shipped ones. The same command again resumes it.

python -m pipelines.build_model --coco=coco --lsp=lsp --lspet=lspet --photos=photos [-- pose runs' flags]

The pose model first learns the labelled people. In each round of self-training it then labels, with the flip
test, the joints that those lack and the people that DETR found in the unlabelled photos, and learns them all.
"""

import sys
from pathlib import Path

from absl import app, flags

from pipelines.commands import RECIPES, dscnn, measure

COCO = flags.DEFINE_string("coco", None, "COCO's folder, with annotations/ and train2017/.", required=True)
LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
PHOTOS = flags.DEFINE_string("photos", None, "Unlabelled photos of people.", required=True)
ROUNDS = flags.DEFINE_integer("rounds", 3, "Rounds of self-training.", lower_bound=0)
WORK = flags.DEFINE_string("work", "runs/build", "The folder for the labels, records and runs.")
DETECTOR_FLAGS = flags.DEFINE_spaceseplist("detector_flags", "", "More flags for the detector's run.")
OUTPUT = flags.DEFINE_string(
    "output", "out/models", "Where `savedmodel` and `int8` go, replacing earlier ones."
)


def write_once(script: str, output: Path, *more: str) -> Path:
    if not output.exists():
        measure(sys.executable, "-m", f"pipelines.{script}", f"--output={output}", *more)
    return output


def train(data: list[Path], folder: Path, recipe: str, *more: str, validation: float = 0.05) -> Path:
    """Returns the run's folder."""
    records, run = folder / "records", folder / "run"
    if not records.exists():
        options = ["--part_patches=0", "--body_patches=0"]  # Neither network learns from proposals.
        options += [f"--output={records}", f"--validation={validation}"]
        dscnn("preprocess", f"--data={','.join(map(str, data))}", *options)
    settings = (f"--flagfile={RECIPES / recipe}.flags", *more)
    print(dscnn("train", f"--records={records}", f"--output={run}", *settings).output, end="")
    return run


def self_train(run: Path, labelled: dict[str, Path], boxes: Path, folder: Path, more: list[str]) -> Path:
    if not (teacher := folder / "teacher").exists():
        dscnn("export", f"--run={run}", f"--output={teacher}", "--format=litert", "--second_look=1")

    def filled(name: str, data: Path, *own: str) -> Path:
        return write_once("fill_joints", folder / name, f"--data={data}", f"--model={teacher}", *own)

    data = [*(filled(*each) for each in labelled.items()), filled("photos", boxes, "--anew")]
    settings = ("--learning_rate=0.002", *more, f"--start={run}", "--imagenet=")
    return train(data, folder, "default", *settings, validation=0)  # The filled labels bring their own.


def main(argv: list[str]) -> None:
    work, coco = Path(WORK.value), Path(COCO.value, "annotations", "person_keypoints_train2017.json")
    labelled = {"coco": coco, "lsp": Path(LSP.value), "lspet": Path(LSPET.value)}
    run = train(list(labelled.values()), work / "round0", "default", *argv[1:])
    boxes = write_once("label_people", work / "boxes.json", f"--photos={PHOTOS.value}")
    for number in range(1, ROUNDS.value + 1):
        run = self_train(run, labelled, boxes, work / f"round{number}", argv[1:])
    detector = train([coco, boxes], work / "detector", "detector", *DETECTOR_FLAGS.value)
    for name, form in (("savedmodel", "savedmodel"), ("int8", "litert")):
        place = (f"--output={Path(OUTPUT.value, name)}", f"--format={form}", "--overwrite")
        print(dscnn("export", f"--run={run}", f"--detector_run={detector}", *place).output, end="")


if __name__ == "__main__":
    app.run(main)
