from itertools import permutations, product

import pytest

from affinelogic.search.census.symmetry import classes, group, restricted, support


def images(table, inputs):
    for order, flips in product(permutations(range(inputs)), range(1 << inputs)):
        rows = [sum((row >> i & 1) << place for i, place in enumerate(order)) ^ flips for row in range(1 << inputs)]
        yield sum((table >> row & 1) << place for place, row in enumerate(rows))


def test_classes_of_three_inputs_by_brute_force():
    least = {min(min(image, image ^ 255) for image in images(table, 3)) for table in range(256)}
    assert classes(3, True).tolist() == sorted(least)
    assert classes(3, False).tolist() == sorted({min(images(table, 3)) for table in range(256)})


@pytest.mark.slow
def test_class_counts_are_those_of_oeis_a000370():
    assert [len(classes(inputs, True)) for inputs in range(6)] == [1, 2, 4, 14, 222, 616_126]


def test_images():
    assert sorted(group(4, True).images(0x1EE8)) == sorted(images(0x1EE8, 4))


def test_support_and_restriction():
    b_and_not_d = 0x00CC
    assert support(b_and_not_d, 4) == [1, 3]
    assert restricted(b_and_not_d, [1, 3]) == 0b0010
