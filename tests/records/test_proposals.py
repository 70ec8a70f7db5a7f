import cv2
import numpy as np

from dscnn_tf import geometry
from dscnn_tf.records import proposals

JOINTS = np.array([[40.0, 40], [120, 110], [np.nan, np.nan]])


def test_edge_boxes_find_an_object():
    image = np.full((150, 160, 3), 30, np.uint8)
    cv2.ellipse(image, (70, 80), (20, 30), 0, 0, 360, (220, 220, 220), cv2.FILLED)
    best = proposals.propose(image, JOINTS, 30)[:1]
    assert geometry.pairwise_iou(best, np.array([[50, 50, 91, 111]])) > 0.7


def test_a_blank_image_has_no_proposals():
    assert proposals.propose(np.zeros((150, 160, 3), np.uint8), JOINTS, 30).shape == (0, 4)


def test_part_patches_are_chosen_by_area():
    boxes = np.array([[0, 0, 9, 1], [0, 0, 5, 2], [0, 0, 20, 5], [0, 0, 101, 1]])
    assert proposals.part_patches(boxes, 10, 0.1, 1).tolist() == boxes[1:3].tolist()


def test_body_patches_hold_every_labelled_joint():
    boxes = np.array([[40.0, 40, 120, 110], [41, 0, 200, 200], [0, 0, 200, 109]])
    assert proposals.body_patches(boxes, JOINTS).tolist() == boxes[:1].tolist()


def test_a_patch_covers_only_its_nearest_joint():
    boxes = np.array([[0.0, 0, 130, 120], [30, 30, 50, 50], [100, 100, 130, 130], [0, 0, 5, 5]])
    assert proposals.coverage(boxes, JOINTS).tolist() == [2, 1, 0]


def test_a_person_with_only_a_face_labelled_keeps_their_surroundings():
    face = np.array([[198.0, 200], [202, 200]])
    assert proposals.surroundings(np.zeros((400, 400, 3)), face, 50).tolist() == [150, 150, 250, 250]
