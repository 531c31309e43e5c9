"""Any column's values, sorted into as many colours as the eye can tell apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MOST_COLOURS = 10
RANGES = 5
NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d+)?")
OTHER = -1


@dataclass(frozen=True)
class Legend:
    labels: list[str]
    colours: list[int]
    """For each value, the index of its label; `OTHER` for an empty or a rare one."""
    is_ordered: bool = False


def legend_of(values: Sequence[str]) -> Legend:
    """Many different numbers become ranges of about equal size; otherwise the commonest values are named."""
    counts = Counter(filter(None, values))
    if len(counts) > MOST_COLOURS and all(map(NUMBER.fullmatch, counts)):
        return _ranges(values)
    named = sorted(value for value, _ in counts.most_common(MOST_COLOURS))
    return Legend(named, [named.index(value) if value in named else OTHER for value in values])


def _ranges(values: Sequence[str]) -> Legend:
    numbers = np.array([float(value) for value in values if value])
    tops = np.unique(np.quantile(numbers, np.arange(1, RANGES + 1) / RANGES, method="lower"))
    bottoms = [numbers[numbers > below].min() for below in [-np.inf, *tops[:-1]]]
    labels = [f"{bottom:.10g} to {top:.10g}" for bottom, top in zip(bottoms, tops, strict=True)]
    return Legend(labels, [int(tops.searchsorted(float(v))) if v else OTHER for v in values], is_ordered=True)
