import random

import pytest

import affinelogic as al
from tests.programs import cases_of, circuit_of, function_of, random_program


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8", "float64"])
@pytest.mark.slow
def test_random_programs_are_proved_by_their_hints(precision):
    """Each has too many inputs for the checker to try every row."""
    for seed in (f"{precision} {count}" for count in range(4)):
        rng = random.Random(seed)
        widths = rng.choice([[8, 8, 8], [6] * 4, [12, 12]])
        text = random_program(seed, widths, 6)
        circuit = circuit_of(text, widths)
        network = al.compile(circuit, precision=precision, keep=["*"] if circuit.signals else [])
        verdict = al.verify(network, circuit)
        assert (verdict.status, verdict.notes) == ("proved", ()), text
        assert verdict.ceilings_hold or network.depth == 1, text
        for case in cases_of(seed, widths, 4):
            outputs = network(**{f"v{at}": value for at, value in enumerate(case)})
            assert list(outputs.values()) == function_of(text)(*case), text
