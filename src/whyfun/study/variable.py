"""One parameter, trait, telemetry value or outcome of a study."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Value = bool | int | float | str
Role = Literal["parameter", "trait", "telemetry", "outcome"]
Kind = Literal["number", "levels", "choices", "ticks"]


class Section(BaseModel):
    """A table of the study file. An unknown key is an error, since it is usually a typo."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False
    )


class Source(Section):
    """How a value is computed from a game's events."""

    event: str
    stat: Literal["count", "sum", "mean", "variance", "min", "max", "entropy"]
    field: str | None = None
    per: str | None = None

    @model_validator(mode="after")
    def _check_field(self) -> Self:
        if self.stat != "count" and self.field is None:
            raise ValueError(f"stat = {self.stat!r} needs the event's `field` to work on")
        return self


class Variable(Section):
    """A variable. `name` and `role` come from its place in the study file."""

    name: str = Field(exclude=True)
    role: Role = Field(exclude=True)
    label: str | None = None
    question: str | None = None
    column: str | None = None
    range: tuple[float, float] | None = None
    integer: bool = False
    levels: tuple[Value, ...] | None = None
    choices: tuple[Value, ...] | None = None
    ticks: tuple[str, ...] | None = None
    """The options of a "tick all that apply" question."""
    current: Value | None = None
    source: Literal["duration"] | Source | None = Field(None, alias="from")
    goal: Value | None = None
    weight: float = Field(1.0, gt=0)
    """How much this outcome's goal counts beside the others."""
    compare: Literal["2afc", "4afc"] | None = None

    @property
    def kind(self) -> Kind:
        if self.levels is not None:
            return "levels"
        if self.choices is not None:
            return "choices"
        return "number" if self.ticks is None else "ticks"

    @property
    def options(self) -> tuple[Value, ...]:
        """The listed answers, in the study's order; empty for a number."""
        return self.levels or self.choices or self.ticks or ()

    @property
    def title(self) -> str:
        return self.label or self.name

    def encode(self, value: Value) -> float:
        """A value as a dataset holds it: the number itself, or the place of a listed answer."""
        return float(self.options.index(value) if self.options else value)

    def decode(self, code: float) -> Value:
        """The inverse of `encode`."""
        if self.options:
            return self.options[round(code)]
        return round(code) if self.integer else float(code)

    def allows(self, value: Value) -> bool:
        if self.options:
            return value in self.options
        if isinstance(value, str | bool) or (self.integer and not float(value).is_integer()):
            return False
        return self.range is None or self.range[0] <= value <= self.range[1]

    @model_validator(mode="after")
    def _check_domain(self) -> Self:
        given = [
            key for key in ("range", "levels", "choices", "ticks") if getattr(self, key) is not None
        ]
        if len(given) > 1:
            raise ValueError(f"has both `{given[0]}` and `{given[1]}`; keep one")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("`range` is [low, high], with low below high")
        if self.kind != "number":
            if not self.options:
                raise ValueError(f"`{self.kind}` is empty; list the possible values")
            spellings = {str(option).strip().casefold() for option in self.options}
            if min(len(spellings), len(set(self.options))) < len(self.options):
                raise ValueError(f"`{self.kind}` lists a value twice; remove one")
            if self.integer:
                raise ValueError(f"`integer` is for numbers, not `{self.kind}`; remove it")
        return self

    @model_validator(mode="after")
    def _check_role(self) -> Self:
        for key, value, roles in (
            ("current", self.current, ("parameter",)),
            ("goal", self.goal, ("outcome",)),
            ("compare", self.compare, ("outcome",)),
            ("from", self.source, ("telemetry", "outcome")),
            ("ticks", self.ticks, ("trait", "telemetry")),
        ):
            if value is not None and self.role not in roles:
                raise ValueError(f"`{key}` does not apply to this {self.role}; remove it")
        if self.current is not None and not self.allows(self.current):
            raise ValueError(f"`current` = {self.current!r} is not one of its possible values")
        if self.goal not in (None, "max", "min") and (self.compare or not self.allows(self.goal)):
            raise ValueError(
                f'`goal` = {self.goal!r} must be "max", "min" or one of its possible values'
            )
        if self.role == "outcome" and self.choices and len(self.choices) > 2:
            raise ValueError("an outcome needs an order: list its answers as `levels`, low to high")
        return self
