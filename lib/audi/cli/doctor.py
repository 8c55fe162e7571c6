"""`audi doctor`: checks a set-up before it is trusted."""

from typing import Annotated

import yaml
from typer import Argument

from audi.cli import options
from audi.cli.output import print_json, print_rows
from audi.errors import AudiError

Parts = Annotated[
    list[str] | None,
    Argument(metavar="[PART]...", help="machine, folders, executors, or a feed. By default, all."),
]


def doctor(
    parts: Parts = None,
    landing: options.Landing = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Check the machine, the folders, the credentials and each feed's field paths. It leaves nothing behind."""
    from audi.doctor.examining import corrections, examine

    settings = options.settings_from(conf, assignments, landing=landing, lake=lake, catalog=catalog, engine=engine)
    verdicts = examine(settings, parts or ())
    faults = [verdict.subject for verdict in verdicts if verdict.state == "fault"]
    rows = [{"subject": one.subject, "state": one.state, "detail": one.detail} for one in verdicts]
    suggested = corrections(verdicts)
    if as_json:
        print_json({"is_ok": not faults, "checks": rows, "suggested_settings": suggested})
    else:
        print_rows(rows)
        if suggested:
            print("\n# The nearest by spelling. Check that each means the same, and add it to your settings file.")
            print(yaml.safe_dump(suggested, sort_keys=False), end="")
    if faults:
        raise AudiError(f"at fault: {', '.join(faults)}")
