"""Rebuilds the shipped models from LSP and LSP extended. The same command again resumes it.

python pipelines/build_model.py --lsp=lsp --lspet=lspet [--output=dscnn_tf/models] [-- flags for both runs]
"""

from pathlib import Path

from absl import app, flags
from commands import RECIPES, dscnn

LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
RECORDS = flags.DEFINE_string("records", "records/lsp", "The records, which are made if they are absent.")
RUN = flags.DEFINE_string("run", "runs/default", "The folder of the two training runs.")
OUTPUT = flags.DEFINE_string("output", "out/models", "Where `default` and `int8` go, replacing earlier ones.")


def main(argv: list[str]) -> None:
    if not Path(RECORDS.value).exists():
        dscnn("preprocess", f"--data={LSP.value},{LSPET.value}", f"--output={RECORDS.value}")
    first, second = Path(RUN.value, "first"), Path(RUN.value, "second")
    train = ("train", f"--records={RECORDS.value}", f"--flagfile={RECIPES / 'default.flags'}")
    print(dscnn(*train, *argv[1:], f"--output={first}").output, end="")
    further = (f"--flagfile={RECIPES / 'default_second.flags'}", *argv[1:], f"--start={first}", "--imagenet=")
    print(dscnn(*train, *further, f"--output={second}").output, end="")
    for name, form in (("default", "savedmodel"), ("int8", "litert")):
        target = (f"--output={Path(OUTPUT.value, name)}", f"--format={form}", "--overwrite")
        print(dscnn("export", f"--run={second}", *target).output, end="")


if __name__ == "__main__":
    app.run(main)
