"""A whole study, and how it is read from its TOML file."""

import tomllib
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from whyfun.errors import InputError
from whyfun.study.variable import Role, Section, Value, Variable

ROLES: dict[str, Role] = {
    "parameters": "parameter",
    "traits": "trait",
    "telemetry": "telemetry",
    "outcomes": "outcome",
}


class Study(Section):
    """A playtest's design. Read one with `Study.load`, or pass the file's keys as arguments."""

    format: int = Field(1, ge=1, le=1)
    name: str = "Playtest"
    player: str | None = None
    group: str | None = None
    order: str | None = None
    randomized: bool = False
    where: dict[str, Value | tuple[Value, ...]] = Field(default_factory=dict)
    stratify: tuple[str, ...] = ()
    planned_players: int | None = Field(None, gt=0)
    """A report made with fewer players than this is provisional."""
    consent: str | None = None
    """What testers agree to on the hosted pages."""
    game_url: str | None = None
    """The web build to which the hosted pages send testers."""
    parameters: dict[str, Variable] = Field(default_factory=dict)
    traits: dict[str, Variable] = Field(default_factory=dict)
    telemetry: dict[str, Variable] = Field(default_factory=dict)
    outcomes: dict[str, Variable] = Field(default_factory=dict)

    @classmethod
    def load(cls, study: "str | PathLike[str] | Study") -> "Study":
        """Read and check a study file. A study that is already loaded passes through."""
        if isinstance(study, Study):
            return study
        try:
            return cls.model_validate(tomllib.loads(Path(study).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise InputError(f"Cannot read the study file {study}: {error.strerror}.") from error
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{study} is not valid TOML: {error}.") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            problem = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{study}: {place}: {problem}.") from error

    @property
    def features(self) -> tuple[Variable, ...]:
        """Everything that may explain an outcome: parameters, traits, then telemetry."""
        return (*self.parameters.values(), *self.traits.values(), *self.telemetry.values())

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.features, *self.outcomes.values())

    @property
    def pairwise(self) -> bool:
        """Whether a row compares two games."""
        return any(outcome.compare for outcome in self.outcomes.values())

    @model_validator(mode="before")
    @classmethod
    def _name_variables(cls, keys: Any) -> Any:
        keys = dict(keys)
        for section, role in ROLES.items():
            if isinstance(keys.get(section), dict):
                keys[section] = {
                    name: {**spec, "name": name, "role": role} if isinstance(spec, dict) else spec
                    for name, spec in keys[section].items()
                }
        return keys

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.outcomes:
            raise ValueError("there is nothing to explain; add an entry under [outcomes]")
        if not self.features:
            raise ValueError("add an entry under [parameters], [traits] or [telemetry]")
        name, uses = Counter(v.name.casefold() for v in self.variables).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"two variables are named {name!r}; rename one")
        for name in self.stratify:
            if name not in self.traits:
                raise ValueError(f"`stratify` names {name!r}, which is not under [traits]")
        if self.pairwise and not all(outcome.compare for outcome in self.outcomes.values()):
            raise ValueError("comparisons and ratings need a study file each")
        return self
