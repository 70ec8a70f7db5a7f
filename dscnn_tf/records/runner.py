"""Choosing Beam's runner, from the flags that the user passes on to Beam."""

import os
from collections.abc import Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from dscnn_tf.errors import InputError, require

_DASK = "--runner=apache_beam.runners.dask.dask_runner.DaskRunner"


def new_pipeline(beam_flags: Sequence[str], shards: int) -> beam.Pipeline:
    """Names a runner unless the user did, because Beam's default one downloads a program."""
    names = [flag.partition("=")[0].lstrip("-") for flag in beam_flags if flag.startswith("-")]
    local = []
    if "runner" not in names:
        workers = min(os.cpu_count() or 1, shards) if shards > 2 else 1
        mode = "multi_threading" if workers > 1 else "in_memory"  # The work is OpenCV's, which frees the GIL.
        local = ["--runner=FnApiRunner", f"--direct_running_mode={mode}", f"--direct_num_workers={workers}"]
    standard = PipelineOptions([*local, *beam_flags]).view_as(StandardOptions)
    dask = standard.runner.lower().endswith(("dask", "daskrunner"))
    # Beam knows Dask's runner only by its full name, and would give all the shards to one worker.
    spread = ["--dask_partition_size=1"] if dask and "dask_npartitions" not in names else []
    options = PipelineOptions([*local, *spread, *beam_flags, *([_DASK] if dask else [])])
    try:
        pipeline = beam.Pipeline(options=options)
    except (ValueError, ImportError) as error:
        hint = ' Dask comes with `pip install ".[dask]"` in a clone.' if dask else ""
        raise InputError(f"--runner={standard.runner}: {error}{hint}") from error
    known = options.get_all_options()  # Only now has the runner added its own.
    for name in names:
        require(name in known or name.startswith(("dask_", "no_")), f"--{name}: not a flag of dscnn or Beam.")
    return pipeline
