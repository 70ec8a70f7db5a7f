"""Time, memory and size of preprocessing at two sizes, the speed of training, and the time to show the help.

python -m pipelines.benchmarks.benchmark_training --data=lsp,lspet [--limits=1000,0] [-- train flags]
"""

import tempfile
from pathlib import Path

from absl import app, flags

from pipelines.commands import curve, dscnn

DATA = flags.DEFINE_string("data", None, "As for dscnn preprocess.", required=True)
LIMITS = flags.DEFINE_list("limits", "1000,0", "The sizes to preprocess, as --limit; 0 is everyone.")
_STEPS, _BATCH = 120, 16


def main(argv: list[str]) -> None:
    print(f"--help: {min(dscnn('--help').seconds for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        records, run = Path(folder, "records"), Path(folder, "run")
        for limit in LIMITS.value:
            usage = dscnn(
                "preprocess", f"--data={DATA.value}", f"--output={records}", f"--limit={limit}", "--overwrite"
            )
            size = sum(file.stat().st_size for file in records.iterdir()) / 1e6
            counts = usage.output.split(": ", 1)[1].strip()
            print(f"preprocess: {counts} {usage.seconds:.0f} s, peak {usage.peak_mb} MB, wrote {size:.0f} MB")

        length = (f"--steps={_STEPS}", f"--batch_size={_BATCH}", f"--save_every={_STEPS}")
        usage = dscnn("train", f"--records={records}", f"--output={run}", *length, *argv[1:])
        first, *_, last = curve(run, "loss/total")
        speed = (last.step - first.step) * _BATCH / (last.seconds - first.seconds)
        print(f"train: {speed:.1f} people/s, peak {usage.peak_mb} MB")


if __name__ == "__main__":
    app.run(main)
