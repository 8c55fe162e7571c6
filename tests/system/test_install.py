"""The wheel, with an engine and without one, in a folder that knows nothing of the checkout."""

import pytest

from system.installs import assert_is_a_demo, call, install, installed

pytestmark = pytest.mark.system


def test_the_sail_extra_runs_the_demo(from_wheel, demo):
    assert "delta-spark" not in installed(from_wheel)
    assert_is_a_demo(demo / "out/demo")


def test_with_no_extra_the_demo_names_the_extras(wheel, tmp_path):
    done = call("audi", "demo", python=install(tmp_path / "bare", wheel), cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert done.stderr == "error: no engine is installed: install audi-lakehouse[spark] or audi-lakehouse[sail]\n"
