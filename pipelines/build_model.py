"""Rebuilds the shipped models from LSP and LSP extended. The same command again resumes it.

python pipelines/build_model.py --lsp=lsp --lspet=lspet [--output=dscnn_tf/models] [-- flags for every run]
"""

from pathlib import Path

from absl import app, flags
from commands import RECIPES, dscnn

LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
RECORDS = flags.DEFINE_string("records", "records/lsp", "The records, which are made if they are absent.")
RUN = flags.DEFINE_string("run", "runs/default", "The folder of the three training runs.")
OUTPUT = flags.DEFINE_string("output", "out/models", "Where `default` and `int8` go, replacing earlier ones.")


def main(argv: list[str]) -> None:
    if not Path(RECORDS.value).exists():
        dscnn("preprocess", f"--data={LSP.value},{LSPET.value}", f"--output={RECORDS.value}")
    train = ("train", f"--records={RECORDS.value}", f"--flagfile={RECIPES / 'default.flags'}")
    run = Path(RUN.value, "first")
    print(dscnn(*train, *argv[1:], f"--output={run}").output, end="")
    for name in ("second", "third"):
        further = (f"--flagfile={RECIPES}/default_{name}.flags", *argv[1:], f"--start={run}", "--imagenet=")
        run = run.with_name(name)
        print(dscnn(*train, *further, f"--output={run}").output, end="")
    for name, form in (("default", "savedmodel"), ("int8", "litert")):
        target = (f"--output={Path(OUTPUT.value, name)}", f"--format={form}", "--overwrite")
        print(dscnn("export", f"--run={run}", *target).output, end="")


if __name__ == "__main__":
    app.run(main)
