"""Families of properties whose answers are known by construction, so that no solver is needed.

Each takes a size and gives two instances that look alike: the first is satisfiable, and the second is not.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from random import Random

from affinelogic.library.datapath import multiplier
from affinelogic.logic.builder.bits import Bit
from affinelogic.logic.builder.combinators import concat
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word
from affinelogic.logic.graph import Graph
from affinelogic.logic.ports import bit_names
from affinelogic.logic.simulate import simulate
from affinelogic.program.compose import wire
from affinelogic.properties.answer import Answer
from affinelogic.properties.property import Compile, Property

MIN_SIZE = 2
MAX_SIZE = 32  # SymPy's test of primality is certain below 2^64

Pair = tuple[tuple[Property, Answer], tuple[Property, Answer]]
_UNSAT = Answer("unsat")


def factoring(size: int, random: Random, compile: Compile) -> Pair:
    """Is a number the product of two words of `size` bits? Yes for two primes, and no for a prime above both words."""
    from sympy import nextprime, prevprime

    p, q = (prevprime(random.randint((1 << size - 1) + 2, 1 << size)) for _ in range(2))
    prime = nextprime(1 << size) if p * q <= nextprime(1 << size) else prevprime(p * q)
    network = compile(multiplier(size))
    yes, no = (Property(network, dict(enumerate(_bits(number, 2 * size))), {}) for number in (p * q, prime))
    return (yes, Answer("sat", _bits(p, size) + _bits(q, size))), (no, _UNSAT)


def equivalence(size: int, random: Random, compile: Compile) -> Pair:
    """Can a (b + c) differ from a b + a c, in words of `size` bits? Each side has a fault on one row.

    They differ just if those two rows do. Each side is compiled by itself, so the compiler never sees the identity.
    """
    fault, other = (random.getrandbits(3 * size) for _ in range(2))
    other ^= other == fault
    flipped = random.randrange(size)

    def side(name: str, row: int, a: Word, b: Word, c: Word) -> dict[str, Word]:
        total = a * (b + c)[:size] if name == "left" else (a * b)[:size] + (a * c)[:size]
        bits = list(total[:size])
        bits[flipped] ^= concat(a, b, c) == row
        return {name: concat(*bits)}

    left, faulty, right = (
        compile(circuit(partial(side, name, row), a=size, b=size, c=size))
        for name, row in (("left", fault), ("right", other), ("right", fault))
    )
    differ = compile(circuit(lambda left, right: {"differ": left != right}, left=size, right=size))
    yes, no = (Property(wire(left, second, differ), {0: 1}, {}) for second in (faulty, right))
    return (yes, Answer("sat", _bits(fault, 3 * size))), (no, _UNSAT)


def cnf(size: int, random: Random, compile: Compile) -> Pair:
    """Can all the clauses of a 3-CNF in 6 x `size` variables hold? They spell out parities of a planted row.

    Each variable is in four of the parities, so the parities add up to 0. With one of them flipped, nothing fits.
    """
    count = 6 * size
    planted = _bits(random.getrandbits(count), count)
    orders = [random.sample(range(count), count) for _ in range(4)]
    triples = [order[start : start + 3] for order in orders for start in range(0, count, 3)]

    def instance(flipped: int | None) -> Property:
        graph = Graph(bit_names("x", count))
        clauses = [
            graph.or_(graph.input_literals[i] ^ bit for i, bit in zip(triple, excluded, strict=True))
            for index, triple in enumerate(triples)
            for excluded in product((0, 1), repeat=3)
            if (sum(excluded) + sum(planted[i] for i in triple) + (index == flipped)) % 2
        ]
        random.shuffle(clauses)
        network = compile(graph.circuit(bit_names("clause", len(clauses)), clauses))
        return Property(network, dict.fromkeys(range(len(clauses)), 1), {})

    return (instance(None), Answer("sat", planted)), (instance(random.randrange(len(triples))), _UNSAT)


def trigger(size: int, random: Random, compile: Compile) -> Pair:
    """Can a trigger fire, with a quarter of its 4 x `size` inputs fixed? It fires on one row, which a cipher hides.

    Each round can be undone, so only that row gives the awaited value. The fixed inputs fit it, or one does not.
    """
    width = 2 * size
    rounds = [
        [random.randrange(1, width), random.randrange(1, width), random.getrandbits(width)]
        for _ in range(2 + size // 4)
    ]

    def mixed(x: Word, y: Word) -> Word:
        for right, left, key in rounds:
            x = (x.rotate_right(right) + y)[:width] ^ key
            y = y.rotate_left(left) ^ x
        return concat(x, y)

    secret = _bits(random.getrandbits(2 * width), 2 * width)
    image = simulate(circuit(mixed, x=width, y=width), [secret])[0].tolist()

    def fires(x: Word, y: Word) -> dict[str, Bit]:
        return {"trigger": mixed(x, y) == sum(bit << position for position, bit in enumerate(image))}

    network = compile(circuit(fires, x=width, y=width))
    fixed = {position: secret[position] for position in random.sample(range(2 * width), size)}
    misfit = next(iter(fixed))
    yes, no = (Property(network, {0: 1}, fixed | {misfit: secret[misfit] ^ flip}) for flip in (0, 1))
    return (yes, Answer("sat", secret)), (no, _UNSAT)


FAMILIES: dict[str, Callable[[int, Random, Compile], Pair]] = {
    family.__name__: family for family in (factoring, equivalence, cnf, trigger)
}


def _bits(number: int, width: int) -> list[int]:
    return [number >> position & 1 for position in range(width)]
