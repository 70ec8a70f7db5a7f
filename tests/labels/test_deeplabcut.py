import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.labels.tables import Numbers
from tests.labels.builders import JOINTS, NAMES, TABLE, deeplabcut, load, refusal

GERMAN = TABLE.replace(",", ";").replace("50.5", "50,5")
FORMS = {
    "plain": TABLE,
    "byte-order mark, semicolons and decimal commas": "\ufeff" + GERMAN.replace("\n", "\r\n"),
    "quoted decimal commas": TABLE.replace("50.5", '"50,5"'),
    "tabs": TABLE.replace(",", "\t"),
    "Windows paths": TABLE.replace("/", "\\"),
    "an absolute Windows path": TABLE.replace("labeled-data/clip/", "D:\\mice\\labeled-data\\clip\\"),
    "a path in three cells": TABLE.replace("/", ",")
    .replace("scorer", "scorer,,")
    .replace("bodyparts", "bodyparts,,")
    .replace("coords", "coords,,"),
    "a title and empty rows": "My mice\n\n" + TABLE + ",,,,,,\n",
    "merged header cells": TABLE.replace("snout,snout", "snout,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_gives_the_same_labels(tmp_path, form):
    dataset = load(deeplabcut(tmp_path, FORMS[form]))
    (person,) = dataset.people
    assert (person.image, person.joints.tolist()) == (tmp_path / "labeled-data/clip/a.png", JOINTS)
    assert (dataset.skeleton.joints, dataset.framing) == (NAMES, "frame")


@pytest.mark.parametrize(
    "part", ["config.yaml", "labeled-data", "labeled-data/clip", "labeled-data/clip/CollectedData_me.csv"]
)
def test_any_part_of_a_project_can_be_named(tmp_path, part):
    assert load(deeplabcut(tmp_path) / part).people[0].image == tmp_path / "labeled-data/clip/a.png"


def test_empty_cells_are_unlabelled_and_an_empty_frame_is_counted(tmp_path):
    dataset = load(deeplabcut(tmp_path, TABLE.replace("10,20,30,40", ",,30,NaN") + "b.png,,,,,,\n"))
    np.testing.assert_array_equal(dataset.people[0].joints, [[np.nan] * 2, [np.nan] * 2, JOINTS[2]])
    assert dataset.skipped == {"no keypoints": 1}


def test_the_configuration_gives_the_order_and_the_limbs(tmp_path):
    config = "bodyparts: [right_ear, left_ear, snout]\nskeleton: [[snout, left_ear], [bodypart1, objectA]]"
    dataset = load(deeplabcut(tmp_path, config=config))
    assert (dataset.people[0].joints.tolist(), dataset.skeleton.limbs) == (JOINTS[::-1], ((2, 1),))


def test_each_animal_of_a_frame_is_a_subject(tmp_path):
    table = """scorer,me,me,me,me,me,me
individuals,one,one,two,two,single,single
bodyparts,snout,snout,snout,snout,corner,corner
coords,x,y,x,y,x,y
a.png,1,2,3,4,5,6"""
    config = "multianimalproject: true\nbodyparts: MULTI!\nmultianimalbodyparts: [snout]"
    assert [p.joints.tolist() for p in load(deeplabcut(tmp_path, table, config)).people] == [
        [[1, 2]],
        [[3, 4]],
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.replace("50.5", "50,5"), "line 4 has 8 cells"),
        (TABLE.replace("50.5", "fifty"), "line 4 has `fifty`"),
        (GERMAN.replace(";10;", ";1.234;"), "one decimal mark"),
        (TABLE + "a.png,1,1,1,1,1,1", "line 5 labels a.png again"),
        (TABLE.replace("right_ear", "tail"), "lists 3 body parts"),
        (TABLE.replace("coords,x,y", "coords,x,x"), "one x and one y column"),
        (TABLE.partition("labeled-data")[0], "has no annotations"),
        ("a,b\n1,2", "has no heading `bodyparts`"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, table, cause):
    assert cause in refusal(deeplabcut(tmp_path, table))


@given(st.floats(-1e6, 1e6), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_locale(value, marks):
    cell = f"{value:,.3f}".translate(str.maketrans(",.", marks))
    assert Numbers(None)(cell, 1) == round(value, 3)


def test_real_openfield_with_its_last_frames_held_out(data):
    dataset = load(data / "openfield", holdout="last:20", validation=0.05)
    tested = [person.image.name for person in dataset.people if person.split == "test"]
    assert tested == [f"img{number:04}.jpg" for number in range(96, 116)]
    assert dataset.people[0].joints[0].tolist() == [21.521, 265.428]
    assert dataset.skeleton.flip_pairs == ((1, 2),)
