"""How hot loops are compiled: cached on disk, and free of the GIL so that threads scale."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise; NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function with Numba, keeping its signature for the type checker."""
    compile_lazily = numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})
    return cast("Callable[[Function], Function]", compile_lazily)
