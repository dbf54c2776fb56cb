"""The `whyfun` command. Each command imports what it needs when it runs, so help is quick."""

from whyfun.cli.app import app, main

__all__ = ["app", "main"]
