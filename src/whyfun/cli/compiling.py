"""Notice when Numba compiles, which it does only for kernels that are not in its cache."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from numba.core import event


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, _: object) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


def on_compile(announce: Callable[[], None]) -> AbstractContextManager[None]:
    """Within this block, call `announce` once if anything is compiled."""
    listening: AbstractContextManager[None]
    listening = event.install_listener("numba:compile", _FirstCompile(announce))
    return listening
