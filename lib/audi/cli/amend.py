"""`audi withdraw` and `audi accept`: a person's word on one feed's day."""

from typing import Annotated

from typer import Argument, Option

from audi.cli import options
from audi.cli.output import progress_of
from audi.cli.run import AcceptRowLoss, Verbose, print_report

FeedName = Annotated[str, Argument(help="The name of the feed, as in the landing folder.")]
Day = Annotated[str, Argument(help="Its snapshot day.")]


def withdraw(
    feed: FeedName,
    day: Day,
    file: Annotated[str | None, Option("--file", metavar="NAME", help="Only this file of the day.")] = None,
    dealer: Annotated[str | None, Option("--dealer", metavar="ID", help="Only this dealer's vehicles.")] = None,
    undo: Annotated[bool, Option("--undo", help="Put it back. This needs no landing folder.")] = False,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    accept_row_loss: AcceptRowLoss = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    verbose: Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Take a feed's day, file or dealer out, and publish again. It stays out until undone, or its content changes."""
    from audi.lake.locating import lake_of
    from audi.loading.withdrawing import Part
    from audi.pipeline import amending
    from audi.tables import registry
    from audi.tables.declaration import JOBS

    settings, part = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine), Part.named(file, dealer)
    with progress_of(registry.steps_in(JOBS), verbose) as progress:
        report = amending.withdraw(
            lake_of(settings), settings, feed, day, part, undo=undo, accept_row_loss=accept_row_loss, progress=progress
        )
    print_report(report, as_json, verbose)


def accept(
    feed: FeedName,
    day: Day,
    file: Annotated[str | None, Option("--file", metavar="NAME", help="Take in this landed file as it is.")] = None,
    add: Annotated[bool, Option("--add", help="The day's new files add to what the lake holds of it.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="The day's landed files replace all that the lake holds of it.")
    ] = False,
    landing: options.Landing = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    accept_row_loss: AcceptRowLoss = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    verbose: Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Use a day that a run set aside, or a file that it held back, and publish again."""
    from audi.lake.locating import lake_of
    from audi.loading.comparing import Choice
    from audi.pipeline import amending
    from audi.tables import registry
    from audi.tables.declaration import JOBS

    settings = options.settings_from(conf, landing=landing, lake=lake, catalog=catalog, engine=engine)
    choice = Choice(add, replace, file)
    with progress_of(registry.steps_in(JOBS), verbose) as progress:
        report = amending.accept(
            lake_of(settings), settings, feed, day, choice, accept_row_loss=accept_row_loss, progress=progress
        )
    print_report(report, as_json, verbose)
