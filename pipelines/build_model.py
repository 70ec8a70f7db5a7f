"""Builds a model and a detector like the shipped ones. The same command again resumes it.

python -m pipelines.build_model --coco=coco --lsp=lsp --lspet=lspet [-- flags for the pose run]
"""

from pathlib import Path

from absl import app, flags

from pipelines.commands import RECIPES, dscnn

COCO = flags.DEFINE_string("coco", None, "COCO's folder, with annotations/ and train2017/.", required=True)
LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
RECORDS = flags.DEFINE_string("records", "records/people", "The records, which are made if they are absent.")
RUN = flags.DEFINE_string("run", "runs/people", "The pose model's run.")
DETECTOR_RUN = flags.DEFINE_string("detector_run", "runs/detector", "The detector's run.")
OUTPUT = flags.DEFINE_string(
    "output", "out/models", "Where `savedmodel` and `int8` go, replacing earlier ones."
)


def main(argv: list[str]) -> None:
    if not Path(RECORDS.value).exists():
        coco = Path(COCO.value, "annotations", "person_keypoints_train2017.json")
        no_proposals = ("--part_patches=0", "--body_patches=0")  # This network learns on a grid of windows.
        dscnn(
            "preprocess",
            f"--data={coco},{LSP.value},{LSPET.value}",
            f"--output={RECORDS.value}",
            *no_proposals,
        )
    for recipe, run, more in (("default", RUN.value, argv[1:]), ("detector", DETECTOR_RUN.value, [])):
        settings = (f"--flagfile={RECIPES / recipe}.flags", *more)
        print(dscnn("train", f"--records={RECORDS.value}", f"--output={run}", *settings).output, end="")
    runs = f"--run={RUN.value}", f"--detector_run={DETECTOR_RUN.value}"
    for name, form in (("savedmodel", "savedmodel"), ("int8", "litert")):
        place = (f"--output={Path(OUTPUT.value, name)}", f"--format={form}", "--overwrite")
        print(dscnn("export", *runs, *place).output, end="")


if __name__ == "__main__":
    app.run(main)
