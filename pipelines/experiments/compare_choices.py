"""What each choice is worth: trains `fast` for equal steps with one flag changed, and validates each run.

python -m pipelines.experiments.compare_choices --records=records/people --output=runs/choices [-- flags]

The same command again keeps the runs that ended. Delete one that was stopped while it validated.
"""

from pathlib import Path

from absl import app, flags

from dscnn_tf.evaluation.tables import Table
from pipelines.commands import RECIPES, curve, dscnn

RECORDS = flags.DEFINE_string("records", None, "The records to train and validate on.", required=True)
OUTPUT = flags.DEFINE_string("output", None, "The folder for the runs.", required=True)
CHANGES = flags.DEFINE_spaceseplist(
    "changes",
    "seed=1 sources=body part_zoom=1 attention=0 average=0 optimizer=adamw learning_rate=0.002",
    "Flags of dscnn train, with spaces between. Each is tried alone.",
)


def main(argv: list[str]) -> None:
    recipes = [f"--flagfile={RECIPES / name}.flags" for name in ("default", "trial")]
    runs: dict[str, list[str]] = {"unchanged": []} | {change: [f"--{change}"] for change in CHANGES.value}
    rows = []
    for name, changed in runs.items():
        run = Path(OUTPUT.value, name)
        dscnn("train", f"--records={RECORDS.value}", f"--output={run}", *recipes, *argv[1:], *changed)
        rows.append([name, f"{curve(run, 'validation/pck')[-1].value:.1f}"])
    print(Table(["Run", "Validation PCK@0.2"], rows).markdown())


if __name__ == "__main__":
    app.run(main)
