"""How hot loops are compiled: cached on disk, and free of the GIL so that threads scale."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise; NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function with Numba, and cache it until any file in its folder changes."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", **options}

    def compile_lazily(function: Function) -> Function:
        # Numba watches only a kernel's own file, and would go on running its callees' old code.
        if options["cache"]:
            function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):x}"
        try:
            return cast("Function", numba.njit(**options)(function))
        except RuntimeError:
            # Neither the install folder nor the user's is writable: compile in every process.
            return cast("Function", numba.njit(**options | {"cache": False})(function))

    return compile_lazily


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))
