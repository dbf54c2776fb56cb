"""Fill a template, and send it with headers that let it run only our own scripts."""

from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from whyfun.study import Value

_TEMPLATES = Environment(
    loader=PackageLoader("whyfun.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'"

UNCACHED = {"Cache-Control": "no-store"}


def shown(value: Value) -> str:
    """A value as a person reads it."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


_TEMPLATES.filters["shown"] = shown


def render(template: str, status: int = 200, **values: Any) -> Response:
    page = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(page, status, {"Content-Security-Policy": _POLICY, **UNCACHED})
