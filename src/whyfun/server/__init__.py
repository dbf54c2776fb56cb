"""The playtest's web server: the calls for games, the hosted pages and the dashboard."""

from whyfun.server.app import create_app
from whyfun.server.running import Links, run

__all__ = ["Links", "create_app", "run"]
