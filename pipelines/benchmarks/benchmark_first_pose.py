"""The time and peak memory of `dscnn predict` on one photo, from launching Python to its exit.

python -m pipelines.benchmarks.benchmark_first_pose --photo=photo.jpg [--runs=10] [-- flags for dscnn predict]

The first run may have to read the libraries from the disk, so it is reported apart.
"""

import json
import statistics

from absl import app, flags

from pipelines.commands import dscnn

PHOTO = flags.DEFINE_string("photo", None, "A photo of a person.", required=True)
RUNS = flags.DEFINE_integer("runs", 10, "The runs after the first.", lower_bound=1)


def main(argv: list[str]) -> None:
    first, *later = (dscnn("predict", PHOTO.value, *argv[1:]) for _ in range(1 + RUNS.value))
    figures = {
        "people": len(json.loads(first.output)["people"]),
        "first_seconds": round(first.seconds, 2),
        "median_seconds": round(statistics.median(run.seconds for run in later), 2),
        "peak_mb": max(run.peak_mb for run in (first, *later)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    app.run(main)
