import numpy as np
import pytest

import affinelogic as al
from tests.matrices import counter, random_network


def reversal(width):
    """The word y is the word x with its bits in the opposite order."""
    matrix = np.eye(width + 1, dtype=int)[[*reversed(range(width)), width]]
    inputs, outputs = ([f"{word}[{i}]" for i in range(width)] for word in "xy")
    return al.Network.from_matrices([matrix], inputs=inputs, outputs=outputs)


def test_words_go_in_and_come_out_by_name():
    adder = al.compile("adder:4")
    assert adder(a=11, b=7) == adder({"a": 11}, b=np.uint8(7)) == {"sum": 2, "carry": 1}
    assert adder(a=-1, b=0)["sum"] == 15
    a, b = np.indices((16, 16))
    result = adder(a=a, b=b)
    assert (result["sum"] + 16 * result["carry"] == a + b).all()
    assert adder(a=[1, 2], b=3)["sum"].tolist() == [4, 5]


@pytest.mark.parametrize("width", [62, 63, 64, 65, 130])
def test_a_wide_word_loses_no_bit(width):
    numbers = [1, (1 << width) - 2, 1 << width - 1]
    assert reversal(width)(x=numbers)["y"].tolist() == [int(f"{x:0{width}b}"[::-1], 2) for x in numbers]
    assert reversal(width)(x=1) == {"y": 1 << width - 1}


def test_the_state_starts_at_its_initial_value():
    assert counter()(signal=1) == {"carry": 0, "next": 1}
    assert counter()(signal=1, count=1) == {"carry": 1, "next": 0}


def test_ports_may_be_named_like_the_arguments():
    network = counter().renamed(["rows", "real"])
    assert network({"rows": 1}, real=1) == {"carry": 1, "next": 0}
    assert network({"rows": 1, "real": 0}) == {"carry": 0, "next": 1}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"x": 16}, "x is 16, which doesn't fit in its 4 bits"),
        ({"x": [0, -9]}, "x is -9, which doesn't fit"),
        ({"x": 1.5}, "must be a whole number"),
        ({"x": "3"}, "must be a whole number"),
        ({"z": 1}, "there is no input z; the inputs are x"),
        ({}, "give a value for x"),
    ],
)
def test_bad_words_are_refused(words, message):
    with pytest.raises(al.AffineLogicError, match=message):
        reversal(4)(**words)


def test_lists_of_different_lengths_and_outputs_that_are_not_bits_are_refused():
    with pytest.raises(al.AffineLogicError, match="lists of the same length"):
        counter()(signal=[0, 1], count=[0, 1, 1])
    with pytest.raises(al.AffineLogicError, match="y has values other than 0 and 1"):
        random_network(1).renamed(outputs=["y[0]", "y[1]"])(a=[0, 1], b=1, c=0, d=1)
