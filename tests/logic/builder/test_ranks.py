import pytest

from affinelogic.logic.builder.ranks import MOST_RANKED
from affinelogic.logic.builder.tracing import circuit
from tests.programs import bubble_sort, cases_of
from tests.words import run_words


@pytest.mark.parametrize(("count", "width"), [(7, 3), (6, 12), (MOST_RANKED + 1, 2)])
def test_a_sort_that_is_made_again_still_sorts(count, width):
    built = circuit(lambda **words: bubble_sort(words.values()), **{f"v{at}": width for at in range(count)})
    cases = cases_of(count, [width] * count, 200)
    assert run_words(built, cases) == [tuple(sorted(case)) for case in cases]
