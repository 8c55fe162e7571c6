"""`audi jars`: what spark-submit needs to find Delta."""

from typing import Annotated

from typer import Option

from audi.engine.jars import delta_jars, delta_package

Package = Annotated[bool, Option("--package", help="Fetch nothing, and print the coordinate for --packages.")]


def jars(package: Package = False) -> None:
    """Fetch Delta's JARs if they are not cached, and print them for spark-submit's --jars."""
    print(delta_package() if package else ",".join(map(str, delta_jars())))
