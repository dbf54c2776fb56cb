"""Everything that commands print. Text is never read as markup or as terminal escapes."""

import re
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

    from whyfun.work import Progress

# Control characters other than tab and newline, and those that reverse the text's direction.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TYPEWRITER = str.maketrans({"“": '"', "”": '"', "−": "-", "…": "..."})
# Paths stay whole, so that they can be copied.
_wrap = partial(textwrap.wrap, break_long_words=False, break_on_hyphens=False)
WIDEST = 100
COMPILING = "Compiling for this machine. That takes up to a minute, on first use only."


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def console(*, stderr: bool = False) -> "Console":
    """A Rich console that prints strings as they are. Pass users' text through `printable`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str = "", style: str | None = None) -> None:
    """Print a line, in a Rich style such as "bold" or "yellow"."""
    console().print(printable(text), style=style)


def paragraph(text: str, style: str | None = None, indent: int = 0) -> None:
    """Print prose, wrapped between words on a terminal and left whole for a pipe."""
    screen, margin = console(), " " * indent
    if not screen.encoding.startswith("utf"):
        text = text.translate(_TYPEWRITER)
    lines = printable(text).split("\n")
    if screen.is_terminal:
        width = max(min(screen.width, WIDEST) - indent, 20)
        lines = [part for line in lines for part in _wrap(line, width) or [""]]
    screen.print("\n".join(margin + line for line in lines), style=style)


def complain(text: str) -> None:
    """Print a line to standard error."""
    console(stderr=True).print(printable(text), style="red")


def interactive() -> bool:
    """Whether a person is at the terminal, to be asked questions or shown a page."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def open_in_browser(page: Path | str) -> None:
    """Show a file or an address, if a person is there to see it."""
    if interactive():
        import webbrowser

        webbrowser.open(page.resolve().as_uri() if isinstance(page, Path) else page)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Yield a progress callback that draws a bar with the time left, on a terminal only.

    If Numba has to compile meanwhile, one line says so.
    """
    from rich import progress

    from whyfun.cli.compiling import on_compile

    screen = console(stderr=True)
    with (
        progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(compact=True),
            progress.TextColumn("left"),
            console=screen,
            transient=True,
            disable=not screen.is_terminal,
            speed_estimate_period=600,
        ) as bar,
        on_compile(lambda: screen.print(COMPILING)),
    ):
        task = bar.add_task("Starting", total=1.0)
        yield lambda stage, done: bar.update(task, description=printable(stage), completed=done)
