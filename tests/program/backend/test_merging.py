import affinelogic as al


def test_the_pass_throughs_of_a_sum_of_xors_share_one_unit():
    """A distance is sum(a + b) - 2 sum(a & b): a unit for each AND, one for all the rest, and one to compare."""
    network = al.compile(al.circuit(lambda a, b: (a ^ b).popcount() <= 4, a=24, b=24))
    assert network.depth == 3
    assert network.units <= 24 + 2


def test_pass_throughs_merge_although_no_weight_divides_the_others():
    def weighed(x, y):
        return sum(weight * bit for weight, bit in zip([6, 10, 15, 14, 21, 35] * 3, x, strict=True)) > 170 * y.all()

    network = al.compile(al.circuit(weighed, x=18, y=12))
    assert (network.depth, network.units) == (3, 3)


def test_the_two_bits_of_a_column_are_scheduled_as_one_value():
    network = al.compile("adder:256")
    assert network.depth * network.units <= 5 * 1700
