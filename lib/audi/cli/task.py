"""The ways in for a scheduler: the wheel's entry point on Databricks, and the scripts in jobs/."""

import re
import sys
from contextlib import nullcontext

from audi import cli
from audi.cli.output import only_json
from audi.engine.failures import naming_causes
from audi.errors import AudiError

BLANK_FLAG = re.compile(r"--[\w-]+=\s*")


def main() -> None:
    """Any `audi` command as a workflow task. Databricks takes even exit(0) for a failure, so this never exits."""
    # A workflow cannot leave a flag out, only leave its parameter blank.
    arguments = [argument for argument in sys.argv[1:] if not BLANK_FLAG.fullmatch(argument)]
    with only_json() if "--json" in arguments else nullcontext(), naming_causes():
        status = cli.app(arguments, prog_name="audi", standalone_mode=False)
    if status:
        raise AudiError(f"the command ended with status {status}")


def submit(job: str | None = None) -> None:
    """`audi run`, or one job of it, with the flags that follow the script's name."""
    sys.argv[1:1] = ["run", "--job", job] if job else ["run"]
    cli.main()
