"""Compute the values that a study declares `from` a game's events."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from whyfun.study import Source

Event = Mapping[str, Any]
"""`type`, `time` in seconds, and any other fields."""


def _mean(numbers: Sequence[float]) -> float:
    return sum(numbers) / len(numbers)


def _variance(numbers: Sequence[float]) -> float:
    mean = _mean(numbers)
    return _mean([(number - mean) * (number - mean) for number in numbers])


_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": sum,
    "mean": _mean,
    "variance": _variance,
    "min": min,
    "max": max,
}


def measure(sources: Iterable[Source], events: Iterable[Event]) -> list[float | None]:
    """Each source's value over one game's events; None where it has none.

    Variance is the population's, and entropy is Shannon's, in bits. True and false count as 1
    and 0. An event that lacks the field, or has text where a number is needed, is passed over.

    >>> events = [{"type": "press", "time": 0, "tile": tile} for tile in (1, 1, 2, 3)]
    >>> measure([Source(event="press", stat="entropy", field="tile")], events)
    [1.5]
    """
    by_type: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_type[event["type"]].append(event)
    values = []
    for source in sources:
        value = _statistic(source, by_type[source.event])
        if value is not None and source.per:
            value = value / len(by_type[source.per]) if by_type[source.per] else None
        values.append(value if value is not None and math.isfinite(value) else None)
    return values


def _statistic(source: Source, events: Sequence[Event]) -> float | None:
    if source.stat == "count" or source.field is None:
        return len(events)
    fields = [field for event in events if (field := event.get(source.field)) is not None]
    if source.stat == "entropy":
        # A position such as [2, 5] is one symbol, and 3.0 is the same symbol as 3.
        counts = Counter(repr(f) if isinstance(f, list | dict) else f for f in fields).values()
        bits = sum(count * math.log2(len(fields) / count) for count in counts)
        return bits / len(fields) if fields else None
    largest = sys.float_info.max
    numbers = [float(f) for f in fields if isinstance(f, int | float) and abs(f) <= largest]
    if numbers:
        return _STATISTICS[source.stat](numbers)
    # Nothing happened, which sums to 0; but events without the field say nothing of its sum.
    return 0.0 if source.stat == "sum" and not events else None
