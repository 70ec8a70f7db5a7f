"""Table 2: trains the `paper` network on each source for equal steps, and compares their joint detection.

python -m pipelines.experiments.table2 --records=records/lsp --output=runs/table2 [-- flags for dscnn train]

The same command again resumes it. With a GPU, `--nosmall -- --imagenet=FILE` runs the paper's own size.
"""

from pathlib import Path

from absl import app, flags

from pipelines.commands import RECIPES, dscnn

RECORDS = flags.DEFINE_string("records", None, "The records to train and test on.", required=True)
OUTPUT = flags.DEFINE_string("output", None, "The folder for the three runs and the result.", required=True)
SMALL = flags.DEFINE_bool("small", True, "Use small ResNet stems, which train on a CPU.")


def main(argv: list[str]) -> None:
    records, output = f"--records={RECORDS.value}", Path(OUTPUT.value)
    recipes = [f"--flagfile={RECIPES / name}.flags" for name in ("paper", "paper_small")[: 1 + SMALL.value]]
    runs = [output / sources for sources in ("both", "part", "body")]
    for run in runs:
        print(
            dscnn("train", records, f"--output={run}", *recipes, *argv[1:], f"--sources={run.name}").output,
            end="",
        )
    listed = ",".join(map(str, runs))
    print(dscnn("inspect", records, f"--run={listed}", f"--output={output / 'result'}", "--overwrite").output)


if __name__ == "__main__":
    app.run(main)
