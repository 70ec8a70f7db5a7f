"""Builds a model like the shipped one from COCO, LSP and LSP extended. The same command again resumes it.

python -m pipelines.build_model --coco=coco --lsp=lsp --lspet=lspet [-- flags for dscnn train]
"""

from pathlib import Path

from absl import app, flags

from pipelines.commands import RECIPES, dscnn

COCO = flags.DEFINE_string("coco", None, "COCO's folder, with annotations/ and train2017/.", required=True)
LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
RECORDS = flags.DEFINE_string("records", "records/people", "The records, which are made if they are absent.")
RUN = flags.DEFINE_string("run", "runs/people", "The training run's folder.")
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
    recipe = (f"--flagfile={RECIPES / 'default.flags'}", *argv[1:])
    print(dscnn("train", f"--records={RECORDS.value}", f"--output={RUN.value}", *recipe).output, end="")
    for name, form in (("savedmodel", "savedmodel"), ("int8", "litert")):
        settings = (f"--format={form}", "--overwrite")
        print(
            dscnn("export", f"--run={RUN.value}", f"--output={Path(OUTPUT.value, name)}", *settings).output,
            end="",
        )


if __name__ == "__main__":
    app.run(main)
