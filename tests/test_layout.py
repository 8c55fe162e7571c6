"""Each folder of the package imports only what its line in docs/architecture.md allows."""

import ast
import re
import subprocess
import sys

import pytest

from audi.tables import registry
from support import ROOT

PACKAGE = ROOT / "lib/audi"
FOLDERS = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
TIERS = "the tiers"


def allowed():
    """The layout's table, as it is printed."""
    page = (ROOT / "docs/architecture.md").read_text().partition("## Layout")[2].partition("\n## ")[0]
    found = {}
    for folders, _, imports in (line.split("|")[1:4] for line in page.splitlines() if line.startswith("| `")):
        names = set(re.findall(r"`(\w+)`", imports)) | (set(registry.SCHEMAS) if TIERS in imports else set())
        found |= dict.fromkeys(re.findall(r"`(\w+)`", folders), names)
    return found


def nodes_in(folder):
    return [(path, node) for path in (PACKAGE / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]


def imports_of(folder):
    for path, node in nodes_in(folder):
        if isinstance(node, ast.ImportFrom):
            yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((path, alias.name) for alias in node.names)


def test_the_root_holds_only_the_public_api():
    assert sorted(path.name for path in PACKAGE.glob("*.py")) == ["__init__.py", "api.py", "errors.py", "notebook.py"]


def test_every_folder_has_a_line():
    assert sorted(allowed()) == FOLDERS


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_what_its_line_allows(folder):
    own = ((path.name, name.split(".")[1]) for path, name in imports_of(folder) if name.startswith("audi."))
    assert {(file, other) for file, other in own if other not in {folder, "errors", *allowed()[folder]}} == set()


@pytest.mark.parametrize("folder", ["config", "landing"])
def test_what_needs_no_spark_loads_none(folder):
    modules = ", ".join(f"audi.{folder}.{path.stem}" for path in (PACKAGE / folder).glob("[a-z]*.py"))
    code = f"import sys, {modules}; print('pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_pipeline_knows_no_table_by_name():
    texts = [(path.name, str(node.value)) for path, node in nodes_in("pipeline") if isinstance(node, ast.Constant)]
    assert [(file, name) for file, text in texts for name in registry.tables() if name in text] == []
