"""Reading a cause out of an engine's words. tests/system/test_failures.py meets the real failures."""

import pytest

from audi.engine.failures import cause_in, naming_causes
from audi.errors import AudiError


def test_a_full_disk_is_found_under_another_error():
    with pytest.raises(AudiError, match="a disk is full"), naming_causes():
        raise RuntimeError("the task failed") from OSError(28, "No space left on device")


@pytest.mark.parametrize("bug", [KeyError("vin"), ModuleNotFoundError(name="yaml")])
def test_a_bug_keeps_its_traceback(bug):
    with pytest.raises(type(bug)), naming_causes():
        raise bug


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("a.BException: one\n\tat a\nCaused by: a.CError: two\nCaused by: a.DError: three\n", "a.DError: three"),
        ('starting\nException in thread "main" a.BException: one\n\tat a\n', "a.BException: one"),
        ("\nWARNING: Using incubator modules\nToo small a heap\nError: no JVM\n", "Too small a heap"),
        ("", "no output"),
    ],
)
def test_a_jvms_output_gives_one_line(output, cause):
    assert cause_in(output) == cause
