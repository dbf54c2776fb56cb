"""How long a game waits for its model, in each language, and what C# allocates."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.measure import best_time, duration, print_table, wants_full
from tests.clients.drivers import NODE, Driver, build_mono_driver
from tests.model.samples import plain_row, random_model
from whyfun import Model

SHAPES = {
    "11 features, 1 outcome, 12 terms": {"parameters": 2, "others": 9, "outcomes": 1, "terms": 12},
    "16 features, 5 outcomes, 40 terms each": {
        "parameters": 8,
        "others": 8,
        "outcomes": 5,
        "terms": 40,
    },
}
WIDEST = {
    "300 features, 20 outcomes, 100 terms each": {
        "parameters": 30,
        "others": 270,
        "outcomes": 20,
        "terms": 100,
    }
}
CALLS = ("predict", "adapt", "best")
SECONDS = 0.3


def _python(model: Model, call: str, row: dict[str, Any]) -> str:
    arguments = (row, "y0") if call == "predict" else (row,)
    repeats = 1000 if call == "predict" else 1
    seconds = best_time(lambda: timeit(lambda: getattr(model, call)(*arguments), number=repeats))
    return duration(seconds / repeats)


def _client(driver: Driver, call: str, row: dict[str, Any]) -> str:
    outcome, repeats = "y0" if call == "predict" else None, 1
    while (measured := driver.time(call, repeats, row, outcome))["seconds"] * repeats < SECONDS:
        repeats *= 4
    allocated = f", {measured['bytes']:,.0f} bytes" if "bytes" in measured else ""
    return duration(measured["seconds"]) + allocated


def _rows(shapes: dict[str, dict[str, int]], drivers: dict[str, Driver]) -> Iterator[list[str]]:
    for name, shape in shapes.items():
        rng = np.random.default_rng(0)
        parsed = random_model(rng, **shape)
        row = plain_row(rng, parsed)
        yield [name, "Python", *(_python(Model(parsed), call, row) for call in CALLS)]
        for language, driver in drivers.items():
            driver.load(json.dumps(parsed))
            yield [name, language, *(_client(driver, call, row) for call in CALLS)]


def main() -> None:
    shapes = SHAPES | (WIDEST if wants_full(__doc__) else {})
    with tempfile.TemporaryDirectory() as folder:
        drivers = {}
        if shutil.which("node"):
            drivers["JavaScript (Node.js)"] = Driver(NODE)
        else:
            print("Node.js is not installed, so JavaScript is left out.")
        if shutil.which("mcs"):
            drivers["C# (Mono)"] = Driver(build_mono_driver(Path(folder)))
        else:
            print("Mono is not installed, so C# is left out.")
        try:
            header = ["Random model", "Language", *(f"`{call}`" for call in CALLS)]
            print_table("CPU time of one call to a model", header, _rows(shapes, drivers))
        finally:
            for driver in drivers.values():
                driver.kill()


if __name__ == "__main__":
    main()
