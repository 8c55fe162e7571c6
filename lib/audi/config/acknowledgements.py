"""A person's word that a finding is known, and need not page until some day."""

import re
from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator


class Acknowledgement(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    check: str = Field(min_length=1)
    subject: str = ""
    reason: str = Field(min_length=1)
    until: date

    @model_validator(mode="before")
    @classmethod
    def _in_any_letter_case(cls, stated: Any) -> Any:
        if not isinstance(stated, dict):
            raise ValueError("expected the lines check, subject, reason and until")
        return {str(name).lower(): value for name, value in stated.items()}

    @field_validator("check")
    @classmethod
    def _as_checks_are_named(cls, name: str) -> str:
        return re.sub(r"[\s-]+", "_", name.lower())

    @field_validator("until", mode="before")
    @classmethod
    def _only_iso(cls, day: object) -> date:
        """01/02/2027 could be either month, and pydantic would take a bare number for seconds."""
        try:
            return date.fromisoformat(str(day).strip())
        except ValueError:
            raise ValueError(f"{day!r} is not a date; write it as YYYY-MM-DD") from None

    def covers(self, check: str, subject: str) -> bool:
        """Some of a subject's words are enough, such as a dealer's id alone. With none, it covers the whole check."""
        return check == self.check and _words(self.subject) <= _words(subject)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text.casefold()))


# One entry may be typed without its dash.
Acknowledgements = Annotated[
    tuple[Acknowledgement, ...], BeforeValidator(lambda stated: [stated] if isinstance(stated, dict) else stated)
]
