"""The Gini coefficient by its definition."""

import itertools


def naive_gini(costs):
    pairs = list(itertools.product(costs, repeat=2))
    return sum(abs(a - b) for a, b in pairs) / len(pairs) / (2 * sum(costs) / len(costs))
