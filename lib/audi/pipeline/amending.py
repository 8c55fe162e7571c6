"""The commands that name one feed's day: withdraw it, undo that, or accept what a run set aside or held back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from audi.config.days import past_day
from audi.config.feeds import FEED_NAMES
from audi.config.settings import Settings
from audi.engine.parallel import Progress
from audi.errors import AudiError, nearest
from audi.lake.delta import Lake
from audi.lake.ledger import RUNS, Ledger
from audi.lake.loads import Load
from audi.lake.migrations import migrate
from audi.lake.recipe import Recipe, command_line, places_of
from audi.landing.file_names import stem
from audi.landing.listing import landed_days
from audi.loading import withdrawing
from audi.loading.comparing import Choice
from audi.loading.intake import LoadRequest
from audi.loading.notices import refusals
from audi.loading.withdrawing import Part
from audi.pipeline.opening import open_run
from audi.pipeline.running import execute
from audi.pipeline.summary import RunReport
from audi.pipeline.work import Work


def withdraw(
    lake: Lake,
    settings: Settings,
    feed: str,
    day: date | str,
    part: Part = withdrawing.ALL,
    *,
    undo: bool = False,
    accept_row_loss: bool = False,
    progress: Progress = lambda name, seconds: None,
) -> RunReport:
    """Take a feed's day, or a part of it, out of every table but raw. `undo` puts it back."""
    with _amending(lake, settings, feed, day) as (ledger, recipe, load):
        before = list(load.withdrawals)
        said = (withdrawing.undo if undo else withdrawing.withdraw)(lake, load, part, recipe.settings)
        if load.withdrawals != before:
            load.mark(ledger.next_run_id, part.change("put back" if undo else "withdrawn"))
        elif undo and load not in ledger.pending:  # if it is pending, this resumes a command that was killed
            raise AudiError(f"{load}: its {part.scope} is not withdrawn" if part else f"{load} is not withdrawn")
        if not ledger.held:
            raise AudiError(f"{lake.place}: {load} is all that this lake holds")
        command = command_line(settings, "withdraw", *load.key, *part.flags, *["--undo"] * undo)
        current, _ = open_run(ledger, recipe, command, LoadRequest())
        report = execute(Work(ledger, current, recipe, accept_row_loss=accept_row_loss, progress=progress))
        return replace(report, amendment=said)


def accept(
    lake: Lake,
    settings: Settings,
    feed: str,
    day: date | str,
    choice: Choice | None = None,
    *,
    accept_row_loss: bool = False,
    progress: Progress = lambda name, seconds: None,
) -> RunReport:
    """Believe a day that was set aside. With a `choice`, take in the landed files that a run would not."""
    with _amending(lake, settings, feed, day) as (ledger, recipe, load):
        request, flags = LoadRequest(), []
        if choice:
            landing = settings.landing or next((Path(refusal.landing) for refusal in load.refusals), None)
            if landing is None:
                raise AudiError("name the landing folder: --landing DIR, or the setting of that name")
            request, flags = _request(landing, load, choice), ["--landing", str(landing.absolute()), *choice.flags]
        elif load.set_aside and load.profile:
            load.accepted_digest = load.profile.digest
            load.mark(ledger.next_run_id, "was accepted")
        elif load.refusals:
            raise AudiError(str(next(refusals(load, settings))))
        elif not load.accepted_digest:
            raise AudiError(f"{load} is not set aside, so there is nothing to accept")
        current, intakes = open_run(ledger, recipe, command_line(settings, "accept", *load.key, *flags), request)
        return execute(Work(ledger, current, recipe, request.landed, intakes, accept_row_loss, progress))


@contextmanager
def _amending(lake: Lake, settings: Settings, feed: str, day: date | str) -> Iterator[tuple[Ledger, Recipe, Load]]:
    """Hold the lake. The recipe is that of the last publish, whatever a settings file says, so only the day changes."""
    feed, day = feed.strip().lower(), past_day(day)
    if feed not in FEED_NAMES:
        raise AudiError(f"no feed is named {feed}; {nearest(feed, FEED_NAMES)}")
    if not lake.exists(RUNS):
        raise AudiError(f"{lake.place}: no lake is here")
    with lake.writing():
        lake.engine.start()
        ledger = Ledger(lake)
        if (feed, day) not in ledger.loads:
            raise AudiError(f"{lake.place}: {feed} was never loaded for {day}")
        recipe = Recipe.following(ledger.last_publish or ledger.runs[-1], places_of(settings))
        migrate(ledger, recipe.settings)
        yield ledger, recipe, ledger.loads[feed, day]


def _request(landing: Path, load: Load, choice: Choice) -> LoadRequest:
    landed = [files for files in landed_days(landing) if files.key == load.key]
    if not landed:
        raise AudiError(f"{landing}: holds no file of {load}")
    if choice.file_name and stem(choice.file_name) not in map(stem, names := landed[0].files):
        raise AudiError(f"{landed[0].folder} has no file {choice.file_name}; {nearest(choice.file_name, names)}")
    return LoadRequest(landed, doubted={load.key}, choice=choice)
