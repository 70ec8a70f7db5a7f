"""What scoring reads from joint names: PCP's sticks, and the parts of the PDJ curves."""

from dscnn_tf.metrics.pcp import Stick
from dscnn_tf.names import canonical, find_joints, is_human
from dscnn_tf.skeleton import Skeleton

_SIDED_STICKS = {
    "upper_arm": ("shoulder", "elbow"),
    "lower_arm": ("elbow", "wrist"),
    "upper_leg": ("hip", "knee"),
    "lower_leg": ("knee", "ankle"),
}
_HUMAN_STICKS = (  # A name, a kind, and the joints of each end.
    *(
        (f"{side}_{kind}", kind, [f"{side}_{start}"], [f"{side}_{end}"])
        for kind, (start, end) in _SIDED_STICKS.items()
        for side in ("left", "right")
    ),
    ("torso", "torso", ["left_hip", "right_hip"], ["left_shoulder", "right_shoulder"]),
    ("head", "head", ["neck"], ["head_top"]),
)


def sticks(skeleton: Skeleton) -> list[Stick]:
    """For people, those of Table 1's ten sticks that the skeleton has; for other subjects, its limbs."""
    names = skeleton.joints
    human = [
        Stick(name, kind, find_joints(start, names), find_joints(end, names))
        for name, kind, start, end in _HUMAN_STICKS
        if is_human(names) and find_joints(start + end, names)
    ]
    limbs = {f"{names[a]}-{names[b]}": (a, b) for a, b in skeleton.limbs}
    return human or [Stick(name, name, (a,), (b,)) for name, (a, b) in limbs.items()]


def parts(skeleton: Skeleton) -> dict[str, list[int]]:
    """The joints by kind, as `elbow` holds the left and the right one."""
    kinds: dict[str, list[int]] = {}
    for joint, name in enumerate(skeleton.joints):
        side, _, part = canonical(name).partition("_")
        kinds.setdefault(part if part and side in ("left", "right") else name, []).append(joint)
    return kinds
