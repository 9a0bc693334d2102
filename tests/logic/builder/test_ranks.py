from itertools import product

import pytest

from affinelogic.logic.builder.ranks import MOST_RANKED
from affinelogic.logic.builder.tracing import circuit
from tests.programs import bubble_sort, cases_of, circuit_of, function_of
from tests.words import run_words


@pytest.mark.parametrize(("count", "width"), [(7, 3), (6, 12), (MOST_RANKED + 1, 2)])
def test_a_sort_that_is_made_again_still_sorts(count, width):
    built = circuit(lambda **words: bubble_sort(words.values()), **{f"v{at}": width for at in range(count)})
    cases = cases_of(count, [width] * count, 200)
    assert run_words(built, cases) == [tuple(sorted(case)) for case in cases]


@pytest.mark.parametrize(
    "results",
    [
        "ranked([v0, v1 - 2, v2, v3 + v0, 3 - v1])",
        "ranked([v0, v1, v2, v3, v0 ^ v1, v2 - v3])[1:]",
        "[best([v0, v1, v2], 1) == best([v2, v0, v1], -1), best([v0, v1], 1) > best([v1, v0] * 17 + [v2], -1)]",
        "[best([v0, v1], k) < best([v2, v3 - 1, v1], j) for k in (1, -1) for j in (1, -1)]",
    ],
)
def test_ranks_and_their_comparisons_are_right_on_every_row(results):
    text = f"def f(v0, v1, v2, v3): return [low(word(x), 5) for x in {results}]"
    cases = list(product(range(4), repeat=4))
    assert run_words(circuit_of(text, [2] * 4), cases) == [tuple(function_of(text)(*case)) for case in cases]
