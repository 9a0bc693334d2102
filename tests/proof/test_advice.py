import pytest

import affinelogic as al
from tests.matrices import augmented


def single(weights, bias, activation="identity", **names):
    return al.Network.from_matrices([augmented(weights, bias)], [activation], **names)


@pytest.mark.parametrize("count", [2, 40])
def test_a_missing_last_relu_is_named(count):
    verdict = al.verify(single([[1]] * count, [1 - count]), f"and:{count}")
    assert (verdict.status, verdict.advice) == ("differs", ("A ReLU after the last matrix would make it exact.",))


def test_a_last_relu_that_would_not_help_is_not_named():
    assert al.verify(single([[1], [1]], [-1]), "xor").advice == ()


def test_a_threshold_that_would_help_is_named():
    assert al.verify(single([[2], [2]], [0]), "and").advice == ("It would be right after a threshold of 3.",)


def test_pairs_by_position_are_shown_with_what_rests_on_them():
    network = single([[-1], [1]], [0], "relu", inputs=["x1", "x2"])
    right, wrong = al.verify(network, "~b & a"), al.verify(network, "a & ~b")
    assert right.status == "proved" and "x1 = b, x2 = a" in right.pairing and "b and a swapped" in right.advice[0]
    assert wrong.advice == ("It would be right with the ports in another order: x1 = b, x2 = a.",)
    assert al.verify(single([[1], [1]], [-1], "relu", inputs=["x1", "x2"]), "b & a").advice == ()


def test_the_order_that_is_named_is_right_for_a_rotation_of_inputs_and_outputs():
    network = al.compile("s = p & ~q | r & p; t = q ^ r")
    (advice,) = al.verify(network, "u = a ^ b; v = c & ~a | b & c").advice
    assert advice.endswith("p = c, q = a, r = b; s = v, t = u.")


def test_two_unnamed_outputs_are_the_scores_of_two_classes_and_a_tie_is_class_0():
    assert al.verify(single([[0, 1], [0, 1]], [0, 0]), "or").status == "thresholded"
    assert al.verify(single([[1, 0], [1, 0]], [0, 0]), "or").status == "differs"
    with pytest.raises(al.AffineLogicError, match="2 outputs"):
        al.verify(al.compile("y0 = a & b; y1 = a | b"), "xor")
