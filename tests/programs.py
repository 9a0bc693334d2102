"""Random programs of integer arithmetic, as text that runs both on Python's integers and on Words."""

import random
from functools import reduce

from affinelogic.logic.builder.combinators import choose, mux
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word, as_word


def bubble_sort(words):
    words = list(words)
    for end in reversed(range(len(words))):
        for i in range(end):
            a, b = words[i : i + 2]
            words[i : i + 2] = mux(a > b, b, a), mux(a > b, a, b)
    return words


ON_INTEGERS = {
    "low": lambda x, width: x % (1 << width),
    "signed": lambda x, width: (x + (1 << width - 1)) % (1 << width) - (1 << width - 1),
    "bits": lambda x, width: [x >> place & 1 for place in range(width)],
    "ones": lambda x, width: (x % (1 << width)).bit_count(),
    "mux": lambda condition, x, y: x if condition else y,
    "best": lambda values, sign: (max if sign > 0 else min)(values),
    "ranked": sorted,
    "pick": lambda index, options: options[index],
    "named": lambda x, name: x,
    "word": int,
}
ON_WORDS = {
    "low": lambda x, width: x[:width],
    "signed": lambda x, width: x.resize(width).as_signed(),
    "bits": lambda x, width: x[:width],
    "ones": lambda x, width: x[:width].popcount(),
    "mux": mux,
    "best": lambda values, sign: reduce(lambda a, b: mux(a > b if sign > 0 else a <= b, a, b), values),
    "ranked": bubble_sort,
    "pick": choose,
    "named": Word.named,
    "word": as_word,
}
STEPS = [
    *["{x} + {y}", "{x} - {y}", "{x} * {k}", "low({x}, {n})"] * 3,
    *["{x} + {k}", "{k} - {x}", "-{x}", "{k} * {x} + {y}", "{x} << {s}", "{x} >> {s}", "signed({x}, {n})"],
    *["low({x} + {y}, {n})", "signed({x} - {y}, {n})", "sum([{x}, {y}, {z}])", "{x} + ({y} > {z})"],
    *["low({x}, {n}) // {d}", "low({x}, {n}) % {d}", "ones({x}, {n})", "sum(bits({x}, {n}))", "abs({x})"],
    *["{x} < {y}", "{x} >= {k}", "{x} == {y}", "{x} != {k}", "{x} + {y} <= {z}", "{x} - {y} == {z}"],
    *["mux({x} < {y}, {x}, {y})", "mux({x} > {k}, {k}, {x})", "mux(low({z}, 1), {x}, {y})", "named({x}, 'n{at}')"],
    *["mux({y} < {z}, {x} + {k}, {x})", "mux(low({y}, 1), {x} - {k}, {d} + {x})"],
    *["mux({z} > {k}, {x} + {y}, {x})", "mux(low({z}, 1), low({x} - {y}, {n}), low({x} + {z} + 1, {n}))"],
    *["mux(low({z}, 1), {x} - {y}, mux({y} > {k}, {x} - {z}, {x}))", "{x} // {d}", "{x} % {d}", "{x} // {d} > {y}"],
    *["({x} + {y} >> {s}) < {z}", "({x} % {d} * {k} + {y}) % {d}", "(({x} % 15 + {y}) % 15 * 2 - {z}) % 5"],
    *["low({x}, {n}) % {d} == {s}", "abs({x}) % {d}", "(low({x}, {n}) * 3 + low({y}, {n})) % {d} != 0"],
    *["best([{x}, {y}, {z}, {k}, v0], 1)", "best([v0, {z}, {y}, {x}], -1)", "mux({x} >= {y}, {x}, {y})"],
    *["mux({x} <= {k}, {x}, {y})", "{x} // {d} == {y}", "({x} + {y} >> {s}) == {k}", "({x} % 10 + {y}) % 10"],
    *["mux({y} > {z}, {x} + {y} - {z}, {x} + {z} - {y})", "mux({y} < 0, {x}, {x} + {y})", "best([{x} + {y}, {k}], -1)"],
    *["mux(low({z}, 1), {k}, mux(low({y}, 1), {x} + 1, 0) + v0)", "mux(low(v0, 1), {x} - {y}, {s})"],
    *["ranked([{x}, {y}, {z}, v0, {x} + 1])[{s}]", "mux({x} > {y}, {y}, best([{x}, best([{y}, {z}], -1)], 1))"],
    *["best([{x} + {y}, {y}], 1)", "best([{x} + {k}, {y}], -1)", "{z} + abs({x} - 2 * {y})", "abs({x} - {y}) == {s}"],
    *["{k} * ones({x} & {y}, {n}) - ones({x} | {y}, {n})", "pick(low({z}, 2), [{x}, {x} + {k}, {x} - {y}, {x} + 1])"],
    *["mux({x} % {d} + ({y} > 0) >= {d}, {x} % {d} + ({y} > 0) - {d}, {x} % {d} + ({y} > 0))"],
    *["mux(low({x} >> {n}, 1), -{x}, {x})"],
    *["{x} ^ {y}", "{x} & {k}", "{x} | {y}", "signed({x}, 5) * low({y}, 4)", "{x} >> low({y}, 2)"],
    *["low({x}, 6) // (low({y}, 3) + 1)", "low({x}, 5) % (low({y}, 3) + 1)"],
]


def random_program(seed, widths, steps):
    """Write a function `f` of words with these widths. Each step reads mostly the steps just before it."""
    rng, names = random.Random(seed), [f"v{at}" for at in range(len(widths))]
    lines, unread = [f"def f({', '.join(names)}):"], []
    for at in range(len(widths), len(widths) + steps):
        x, y, z = (names[-1 - int(rng.expovariate(rate)) % len(names)] for rate in (1, 0.3, 0.2))
        size = rng.choice([2, 3, 4, max(widths) + 1])
        k, d = rng.randint(-(1 << size - 1), 1 << size), rng.randint(1, 1 << size)
        n = rng.randint(1, max(widths) + 4)
        step = rng.choice(STEPS).format(x=x, y=y, z=z, k=k, d=d, n=n, s=rng.randint(0, 4), at=at)
        lines.append(f"    v{at} = word({step})")
        names.append(f"v{at}")
        unread = [name for name in unread if name not in step or rng.random() < 0.1] + names[-1:]
    results = (f"low({name}, {rng.choice([1, 3, max(widths), max(widths) + 8])})" for name in unread)
    return "\n".join([*lines, f"    return [{', '.join(results)}]"])


def function_of(text, operators=ON_INTEGERS):
    scope = dict(operators)
    exec(text, scope)
    return scope["f"]


def circuit_of(text, widths):
    return circuit(function_of(text, ON_WORDS), **{f"v{at}": width for at, width in enumerate(widths)})


def cases_of(seed, widths, count):
    """Draw operands of which many are extreme, small or equal, since those reach the ends of a range."""
    rng, cases = random.Random(seed), []
    for _ in range(count):
        shared, kinds = rng.getrandbits(max(widths)), rng.sample(range(6), rng.randint(1, 6))
        draws = [(0, -1, shared, shared + 1, rng.getrandbits(3), rng.getrandbits(width)) for width in widths]
        cases.append([draw[rng.choice(kinds)] % (1 << width) for draw, width in zip(draws, widths, strict=True)])
    return cases
