"""Judge a rate from as few simulated studies as it takes."""

import math


def is_near_or_below(events, usual, bad):
    """Wald's sequential test, on an endless series of yes and no.

    A true rate of `usual` fails once in seventy runs, and one of `bad` nine times in ten.
    """
    evidence = 0.0
    for happened in events:
        evidence += math.log(bad / usual if happened else (1 - bad) / (1 - usual))
        if not math.log(0.1 / (69 / 70)) < evidence < math.log(0.9 * 70):
            return evidence < 0
    raise ValueError("The series ended undecided.")
