"""Two normal groups of equal size, for the tests in two_samples.py."""

from dose.contracts import Sample


def equal_groups(rng, n, difference):
    groups = rng.normal(difference, 1, n), rng.normal(0, 1, n)
    return Sample(groups, truth={"difference": difference})
