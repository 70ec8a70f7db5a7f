import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.records.runner import new_pipeline

DASK = "--runner=DaskRunner"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--limt=3"], "--limt: not a flag of dscnn or Beam.$"),
        (["--direct_num_worker=2"], "Did you mean --direct_num_workers"),
        (["--no_such_flag"], "--no_such_flag: not a flag"),
        (["-runner=DaskRunner"], "-runner: not a flag"),
        (["--direct_num_workers=2", "stray"], "stray: not a flag"),
        (["--direct_num_workers=two"], "--direct_num_workers: invalid int value: 'two'"),
        (["--direct_running_mode=threads"], "--direct_running_mode: invalid choice"),
        (["--runner"], "--runner: expected one argument"),
        (["--runner=Nowhere"], "--runner=Nowhere: "),
        (["--dask_client_name=mine"], "--dask_client_name: needs --runner=DaskRunner"),
        ([DASK, "--dask_client_nme=mine"], "Did you mean --dask_client_name"),
        ([DASK, "--name=mine"], "--name: not a flag"),  # The name under which Beam stores that flag.
        ([DASK, "--dask_npartitions=2", "--dask_partition_size=2"], "not allowed with"),
    ],
)
def test_a_flag_that_beam_would_ignore_or_cannot_read_is_refused(flags, cause):
    with pytest.raises(InputError, match=cause):
        new_pipeline(flags, 4)


@pytest.mark.parametrize(
    ("flags", "runner", "expected"),
    [
        ([], "FnApiRunner", {"direct_num_workers": 1, "direct_running_mode": "in_memory"}),
        (["--direct_num_workers", "3"], "FnApiRunner", {"direct_num_workers": 3}),
        (["--no_pipeline_type_check"], "FnApiRunner", {"pipeline_type_check": False}),
        (["--runner", "dask", "--dask_client_name=a"], "DaskRunner", {"name": "a", "partition_size": 1}),
        ([DASK, "--dask_npartitions=2"], "DaskRunner", {"npartitions": 2, "partition_size": None}),
    ],
)
def test_flags_reach_beam(flags, runner, expected):
    pipeline = new_pipeline(flags, 1)
    assert type(pipeline.runner).__name__ == runner
    assert expected.items() <= pipeline.options.get_all_options().items()
