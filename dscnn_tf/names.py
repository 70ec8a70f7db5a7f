"""What names say: which joints are the same, which mirror each other, and whether a subject is human."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

Pair = tuple[int, int]

COCO_JOINTS = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
LIMB_JOINTS = COCO_JOINTS[5:]

_SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}
_JOINED_SIDE = (
    re.compile("(?P<side>left|right)(?P<part>.+)"),
    re.compile("(?P<part>.+)(?P<side>left|right)"),
    re.compile("(?P<side>[lr])(?P<part>eye|ear|shoulder|elbow|wrist|hip|knee|ankle)"),
)
_MIDLINE = re.compile("tail|spine|back|body|neck|mid|cent|head|thorax|abdomen")
_PEOPLE = re.compile(
    "people|(wo)?m[ae]n|child(ren)?|(person|persona|personne|human|pedestrian|boy|girl|kid|toddler|patient"
    "|student|athlete|player|goalkeeper|referee|batter|batsman|pitcher|bowler|golfer|boxer|fighter|wrestler"
    "|fencer|dancer|gymnast|skater|skier|surfer|swimmer|diver|climber|runner|cyclist|rider|driver)s?"
)
# Words for any subject. The last row suits animals as well as people, as do actions such as `sitting`.
_NEUTRAL = re.compile(
    "(skeleton|pose|key|point|keypoint|kp|kpt|joint|landmark|body|full|whole|upper|lower|object|item|class"
    "|category|label|default|none|coco|subject|individual|target"
    "|adult|baby|infant|male|female|worker)s?|.+ing"
)
_ANIMAL = re.compile("tail|paw|hoof|snout|wing|beak|withers")


def canonical(name: str) -> str:
    """One spelling for `L_knee`, `leftKnee` and `knee left`: `left_knee`. Only the side is set apart."""
    words = _words(name)
    for index, word in enumerate(words):
        if word in _SIDES:
            return f"{_SIDES[word]}_{''.join(words[:index] + words[index + 1 :])}"
    joined = "".join(words)
    for pattern in _JOINED_SIDE:
        if found := pattern.fullmatch(joined):
            return f"{_SIDES[found['side']]}_{found['part']}"
    return joined or name


def match_joints(wanted: Sequence[str], offered: Sequence[str]) -> dict[int, int]:
    """For each wanted joint that is offered under any spelling, its index there."""
    exact = {name: index for index, name in enumerate(offered)}
    spellings = Counter(map(canonical, offered)) | Counter(map(canonical, wanted))
    loose = {canonical(name): index for name, index in exact.items() if spellings[canonical(name)] == 1}
    found = (exact.get(name, loose.get(canonical(name))) for name in wanted)
    return {index: there for index, there in enumerate(found) if there is not None}


def find_joints(wanted: Sequence[str], offered: Sequence[str]) -> tuple[int, ...]:
    """The indices of all the wanted joints, or none if one is not offered."""
    found = match_joints(wanted, offered)
    return tuple(found.values()) if len(found) == len(wanted) else ()


def flip_pairs(names: Sequence[str]) -> tuple[Pair, ...]:
    """The (left, right) pairs; none at all if some joint's mirror image cannot be told."""
    spelled = [" ".join(_words(name)) for name in names]
    pairs = [
        (left, right)
        for left, name in enumerate(names)
        for right, other in enumerate(names)
        if canonical(other) == re.sub("^left_", "right_", canonical(name)) != canonical(name)
        or spelled[right] in _right_hand_forms(spelled[left])
    ]
    paired = [joint for pair in pairs for joint in pair]
    single = [joint for joint in range(len(names)) if joint not in paired]
    one_sided = any(re.search(r"\b(left|right|[lr]\b)|(left|right)\b", spelled[joint]) for joint in single)
    stems = Counter(re.sub(r" ?\b(\d+|[ab])$", "", spelled[joint]) for joint in single)
    numbered = any(count > 1 and not _MIDLINE.search(stem) for stem, count in stems.items())  # paw1, paw2
    return () if one_sided or numbered or len(set(paired)) < len(paired) else tuple(pairs)


def is_human(names: Sequence[str]) -> bool:
    known = {canonical(name).partition("_")[2] for name in names}
    limbs = "shoulder" in known and bool(known & {"wrist", "ankle"})
    return limbs and not any(_ANIMAL.search(name.lower()) for name in names)


def means_people(categories: Iterable[str]) -> bool | None:
    """Whether all these categories or classes are people; None if some, such as `skeleton`, do not say."""
    verdicts = set(map(_is_person, categories))
    return False if False in verdicts else True if verdicts == {True} else None


def default_names(count: int, people: bool) -> tuple[str, ...]:
    """Names for joints that their labels only count."""
    if people and count == len(COCO_JOINTS):
        return COCO_JOINTS
    return tuple(f"point_{number}" for number in range(1, count + 1))


def _is_person(category: str) -> bool | None:
    """The last word that says anything decides: a `tennis player` is a person, and a `human hand` is not."""
    words = [word for word in _words(category) if word.isalpha() and len(word) > 1]
    telling = [word for word in words if not _NEUTRAL.fullmatch(word)]
    return bool(_PEOPLE.fullmatch(telling[-1])) if telling else None


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _right_hand_forms(spelled: str) -> set[str]:
    """A name with one mark of the left side turned: also the letter in `lsho`, `paw FL` and `LF paw`."""
    return {
        spelled[: mark.start()] + ("right" if mark[0] == "left" else "r") + spelled[mark.end() :]
        for mark in re.finditer(r"left|\bl|l\b", spelled)
    }
