"""Whether labels show people, whom the person detector finds, or another subject.

What the labels call their subjects decides. The joints' names decide only where that says nothing, since a
monkey has shoulders and wrists too.
"""

from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.names import is_human, means_people
from dscnn_tf.skeleton import Framing


def choose_framing(dataset: Dataset) -> Framing:
    people = means_people(dataset.categories)
    return "person" if people or (people is None and is_human(dataset.skeleton.joints)) else "frame"


def framing_note(dataset: Dataset) -> str | None:
    """What to tell the user where the joints are a person's, but the labels do not say that theirs are."""
    people = means_people(dataset.categories)
    if people or not is_human(dataset.skeleton.joints):
        return None
    if people is None:
        return (
            f"{dataset.path}: taken to show people, by the names of its joints. For an animal, add "
            "--framing=frame."
        )
    other = next(name for name in dataset.categories if means_people([name]) is False)
    return (
        f"{dataset.path}: `{other}` is not a name for people, so the person detector will not be used. If "
        "they are people, add --framing=person."
    )
