from dataclasses import dataclass

import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    share: float = setting(0.5, "A share.", low=0, high=1)
    sizes: tuple[float, ...] = setting((1.0,), "Sizes.", low=1)
    kind: str = setting("a", "A kind.", of=("a", "b"))


def test_bounds_are_inclusive_and_lists_from_json_become_tuples():
    assert Example(share=1, sizes=[1, 2]) == Example(share=1.0, sizes=(1.0, 2.0))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"share": -0.1}, "--share=-0.1: must be at least 0"),
        ({"share": 2}, "--share=2: must be at most 1"),
        ({"share": float("nan")}, "--share=nan"),
        ({"sizes": (2, 0.5)}, "--sizes=0.5"),
        ({"kind": "c"}, "--kind=c: must be one of"),
    ],
)
def test_a_bad_value_is_refused_by_its_flag(values, message):
    with pytest.raises(InputError, match=message):
        Example(**values)
