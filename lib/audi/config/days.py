"""Days as users type them."""

from datetime import UTC, date, datetime

from audi.errors import AudiError


def today() -> date:
    return datetime.now(UTC).date()


def past_day(day: date | str) -> date:
    """A day up to today (UTC). Only ISO spelling is taken: 01/02/2026 could be either month."""
    try:
        parsed = date.fromisoformat(str(day).strip())
    except ValueError:
        raise AudiError(f"{day!r} is not a date; write it as YYYY-MM-DD") from None
    if parsed > today():
        raise AudiError(f"{parsed} is in the future; today is {today()} (UTC)")
    return parsed
