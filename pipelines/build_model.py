"""Builds a model and a detector like the shipped ones. The same command again resumes it.

python -m pipelines.build_model --coco=coco --lsp=lsp --lspet=lspet --photos=photos [-- pose run's flags]
"""

import sys
from pathlib import Path

from absl import app, flags

from pipelines.commands import RECIPES, dscnn, measure

COCO = flags.DEFINE_string("coco", None, "COCO's folder, with annotations/ and train2017/.", required=True)
LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
PHOTOS = flags.DEFINE_string("photos", None, "Unlabelled photos of people, for the detector.", required=True)
LABELS = flags.DEFINE_string("labels", "runs/labelled/people.json", "DETR's labels of them.")
RECORDS = flags.DEFINE_string("records", "records/people", "The pose model's records.")
DETECTOR_RECORDS = flags.DEFINE_string("detector_records", "records/scenes", "The detector's records.")
RUN = flags.DEFINE_string("run", "runs/people", "The pose model's run.")
DETECTOR_RUN = flags.DEFINE_string("detector_run", "runs/detector", "The detector's run.")
OUTPUT = flags.DEFINE_string(
    "output", "out/models", "Where `savedmodel` and `int8` go, replacing earlier ones."
)


def train(data: list[object], records: str, run: str, recipe: str, more: list[str]) -> None:
    if not Path(records).exists():
        no_proposals = ("--part_patches=0", "--body_patches=0")  # Neither network learns from them.
        dscnn("preprocess", f"--data={','.join(map(str, data))}", f"--output={records}", *no_proposals)
    settings = (f"--flagfile={RECIPES / recipe}.flags", *more)
    print(dscnn("train", f"--records={records}", f"--output={run}", *settings).output, end="")


def main(argv: list[str]) -> None:
    coco = Path(COCO.value, "annotations", "person_keypoints_train2017.json")
    train([coco, LSP.value, LSPET.value], RECORDS.value, RUN.value, "default", argv[1:])
    if not Path(LABELS.value).exists():
        places = (f"--photos={PHOTOS.value}", f"--output={LABELS.value}")
        measure(sys.executable, "-m", "pipelines.label_people", *places)
    train([coco, LABELS.value], DETECTOR_RECORDS.value, DETECTOR_RUN.value, "detector", [])
    runs = f"--run={RUN.value}", f"--detector_run={DETECTOR_RUN.value}"
    for name, form in (("savedmodel", "savedmodel"), ("int8", "litert")):
        place = (f"--output={Path(OUTPUT.value, name)}", f"--format={form}", "--overwrite")
        print(dscnn("export", *runs, *place).output, end="")


if __name__ == "__main__":
    app.run(main)
