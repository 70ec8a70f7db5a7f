"""Rebuilds the shipped models from LSP and LSP extended. The same command again resumes it.

python pipelines/build_model.py --lsp=lsp --lspet=lspet [--output=dscnn_tf/models] [-- flags for every run]
"""

from pathlib import Path

from absl import app, flags
from commands import RECIPES, dscnn

from dscnn_tf.training import runs

LSP = flags.DEFINE_string("lsp", None, "LSP's folder.", required=True)
LSPET = flags.DEFINE_string("lspet", None, "LSP extended's folder.", required=True)
RECORDS = flags.DEFINE_string("records", "records/lsp", "The records, which are made if they are absent.")
RUN = flags.DEFINE_string("run", "runs/default", "The folder of the three training runs.")
OUTPUT = flags.DEFINE_string("output", "out/models", "Where `default` and `int8` go, replacing earlier ones.")
_PLANNED, _SHORTENED_AT = 6600, 2475  # The third run begins on a longer run's cosine.


def main(argv: list[str]) -> None:
    def train(name: str, start: Path | None = None, *changes: str) -> Path:
        run = Path(RUN.value, name)
        recipes = ["default", f"default_{name}"] if start else ["default"]
        settings = [f"--flagfile={RECIPES / recipe}.flags" for recipe in recipes] + [*changes, *argv[1:]]
        settings += [f"--start={start}", "--imagenet="] if start else []
        print(dscnn("train", f"--records={RECORDS.value}", *settings, f"--output={run}").output, end="")
        return run

    def export(run: Path, output: Path, *settings: str) -> None:
        print(dscnn("export", f"--run={run}", f"--output={output}", "--overwrite", *settings).output, end="")

    if not Path(RECORDS.value).exists():
        dscnn("preprocess", f"--data={LSP.value},{LSPET.value}", f"--output={RECORDS.value}")
    rounded = Path(RUN.value, "second_model")
    export(train("second", train("first")), rounded)
    third = Path(RUN.value, "third")
    if not (third / runs.RUN.file).exists() or runs.Run.read(third).recipe.training.steps == _PLANNED:
        train("third", rounded, f"--steps={_PLANNED}", f"--stop_at={_SHORTENED_AT}")
    last = train("third", rounded, "--shorten")
    export(last, Path(OUTPUT.value, "default"), "--second_look=1")
    export(last, Path(OUTPUT.value, "int8"), "--format=litert", "--second_look=0.45")


if __name__ == "__main__":
    app.run(main)
