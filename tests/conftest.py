import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def without_rewiring(monkeypatch):
    """Leave out the local search, which would take most of the time of a test that is about something else."""
    monkeypatch.setattr("affinelogic.compiler.rewire.rewiring.MOST_UNITS", 0)
