"""The package as users get it, in environments that know nothing of the checkout."""

import subprocess
import sys
import venv

from support import rows_of
from system.servers import environment


def call(*command, python=sys.executable, cwd=None, check=True, **variables):
    """A command, as typed with `python`'s environment active."""
    env = environment(python) | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert not (check and done.returncode), f"{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def install(folder, *requirements):
    """A new virtual environment. Gives its Python."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", *requirements)
    return python


def installed(python):
    listing = "from importlib.metadata import distributions; print(*(d.name for d in distributions()))"
    return set(call(python, "-c", listing).stdout.lower().replace("_", "-").split())


def assert_is_a_demo(folder):
    assert [run["outcome"] for run in rows_of(folder / "lake", "ops.runs")] == ["published", "published"]
    assert rows_of(folder / "lake", "consolidated.inventory")
    assert rows_of(folder / "lake", "output.synthetic_candidates")
    assert "<svg" in (folder / "report.html").read_text()
