"""Whether labels show people, whom the person detector finds, or another subject.

What the labels call their subjects decides. The joints' names decide only where that says nothing, since a
monkey has shoulders and wrists too.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.names import is_human
from dscnn_tf.skeleton import Framing

_PEOPLE = re.compile(
    "people|(wo)?m[ae]n|child(ren)?|(person|persona|personne|human|pedestrian|boy|girl|kid|toddler|patient"
    "|student|athlete|player|goalkeeper|referee|batter|batsman|pitcher|bowler|golfer|boxer|fighter|wrestler"
    "|fencer|dancer|gymnast|skater|skier|surfer|swimmer|diver|climber|runner|cyclist|rider|driver)s?"
)
# Words for any subject. The last row suits animals as well as people.
_NEUTRAL = re.compile(
    "(skeleton|pose|key|point|keypoint|kp|kpt|joint|landmark|body|full|whole|upper|lower|object|item|class"
    "|category|label|default|none|coco|subject|individual|target"
    "|adult|baby|infant|male|female|worker)s?"
)


@dataclass(frozen=True)
class CategorisedDataset(Dataset):
    """Labels that say what their subjects are."""

    categories: tuple[str, ...] = ()


def names_people(categories: Iterable[str]) -> bool | None:
    """Whether all these categories or classes are people; None if some, such as `skeleton`, do not say."""
    verdicts = set(map(_is_person, categories))
    return False if False in verdicts else True if verdicts == {True} else None


def choose_framing(dataset: Dataset) -> Framing:
    people = names_people(_categories(dataset))
    return "person" if people or (people is None and is_human(dataset.skeleton.joints)) else "frame"


def framing_note(dataset: Dataset) -> str | None:
    """What to tell the user where the joints are a person's, but the labels do not say that theirs are."""
    people = names_people(_categories(dataset))
    if people or not is_human(dataset.skeleton.joints):
        return None
    if people is None:
        return (
            f"{dataset.path}: taken to show people, by the names of its joints. For an animal, add "
            "--framing=frame."
        )
    other = next(name for name in _categories(dataset) if _is_person(name) is False)
    return (
        f"{dataset.path}: `{other}` is not a name for people, so the person detector will not be used. If "
        "they are people, add --framing=person."
    )


def _categories(dataset: Dataset) -> tuple[str, ...]:
    return dataset.categories if isinstance(dataset, CategorisedDataset) else ()


def _is_person(category: str) -> bool | None:
    """The last word that says anything decides: a `tennis player` is a person, and a `human hand` is not."""
    words = re.findall(r"[^\W\d_]{2,}", re.sub("(?<=[a-z])(?=[A-Z])", " ", category).casefold())
    words = [word for word in words if not _NEUTRAL.fullmatch(word)]
    while len(words) > 1 and words[-1].endswith("ing"):  # As in `person sitting`.
        words.pop()
    return bool(_PEOPLE.fullmatch(words[-1])) if words else None
