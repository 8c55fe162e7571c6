"""The command as a user meets it."""

import json
import shutil
import tomllib

import pytest

import support
from audi.config.settings import load_settings
from audi.errors import AudiError
from audi.report.dictionary import dictionary
from support import audi, rows_of


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--landing", "nowhere"], "nowhere: the landing folder does not exist"),
        (["--landing", "empty"], "empty: nothing has landed"),
        (["--date", "2020-01-01"], "nothing has landed up to 2020-01-01"),
        (["--date", "01/02/2026"], "'01/02/2026' is not a date"),
        (["--date", "2999-01-01"], "2999-01-01 is in the future"),
        (["--from", "2026-10-02"], "give --date, or both --from and --to"),
        (["--from", "2026-10-02", "--to", "2026-10-01"], "is after --to"),
        (["--set", "window_day=3"], "unknown setting window_day; did you mean window_days?"),
        (["--rules", "bad"], "max_per_base"),
        (["--lake", "s3://bucket/lake"], "is a URL; name a local or mounted folder"),
        (["--job", "models"], "no run has begun here"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_lake(sample, tmp_path, flags, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/2027.yml").write_text("target_year: 2027\nmax_per_base: 0")
    done = audi("run", "--landing", sample.landing, "--lake", "lake", *flags, check=False, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize(("java", "has"), [(None, "no Java"), ("17.0.9", "Java 17"), ("1.8.0_402", "Java 8")])
def test_the_wrong_java_is_named_before_any_jar_is_fetched(tmp_path, java, has):
    if java:
        (tmp_path / "java").write_text(f"""#!/bin/sh\necho 'openjdk version "{java}"' >&2""")
        (tmp_path / "java").chmod(0o755)
    done = audi("demo", check=False, cwd=tmp_path, env={"PATH": tmp_path, "AUDI_JARS": tmp_path / "jars"})
    assert done.returncode == 1
    assert done.stderr == (
        f"error: Spark needs Java 25 or later, and PATH has {has}. Install it, or use --engine sail, which needs none\n"
    )
    assert {path.name for path in tmp_path.iterdir()} <= {"java"}


def test_the_version_is_the_projects():
    project = tomllib.loads((support.ROOT / "pyproject.toml").read_text())["project"]
    assert audi("--version").stdout == f"audi {project['version']}\n"


def test_broken_files_are_named_and_quarantined_and_strict_fails_after_publishing(sample, tmp_path):
    shutil.copytree(sample.landing, tmp_path / "landing")
    shutil.copytree(sample.lake, tmp_path / "lake")
    day = tmp_path / "landing/pss_dealers" / str(sample.market.days[-1])
    (day / "cut.json.gz").write_bytes(b"\x1f\x8b\x08")
    (day / "latin.json").write_bytes('{"name": "Española"}'.encode("latin-1"))
    flags = ["--landing", "landing", "--lake", "lake", "--engine", "sail", "--strict", "--json"]
    done = audi("run", *flags, check=False, cwd=tmp_path)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["outcome"], summary["loaded_days"]) == (1, "published", {"pss_dealers": 1})
    assert "--strict" in done.stderr.splitlines()[-1] and "quarantine_share" in done.stderr.splitlines()[-1]
    reasons = {row["file"].split("/")[-1]: row["reason"] for row in summary["quarantined"]}
    assert reasons["cut.json.gz"].startswith("broken gzip")
    assert reasons["latin.json"].startswith("not UTF-8")
    assert len(rows_of(tmp_path / "lake", "consolidated.dealers")) == len(sample.market.dealer_ids)


def test_the_demo_refuses_to_clear_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "landing").mkdir()
    done = audi("demo", "--out", tmp_path, "--engine", "sail", check=False)
    assert done.returncode == 1
    assert "holds something other than a demo" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["landing"]


def test_a_settings_file_lies_between_defaults_and_flags(tmp_path):
    conf = tmp_path / "conf.yml"
    conf.write_bytes(b"\xef\xbb\xbflake: out/lake\r\nwindow_days: 90\r\nsold_grace_days: 1\r\nrules:\r\n")
    settings = load_settings(conf, sold_grace_days=5)
    assert (settings.lake, settings.rules) == (tmp_path / "out/lake", None)
    assert (settings.window_days, settings.sold_grace_days, settings.stale_after_days) == (90, 5, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("window_days: 0", "conf.yml: setting window_days: .* greater than 0"),
        ("window_days: 1\nwindow_days: 2", "line 2: duplicate key window_days"),
        ("source_priority: [onegraph]", "conf.yml: setting source_priority"),
        (
            "feeds: {pss_dealers: {fields: {dealers: {zip: zip}}}}",
            "unknown setting feeds.pss_dealers.fields.dealers.zip",
        ),
        ("feeds: {pss_dealers: {fields: {dealers: {city: 'a`b'}}}}", "setting feeds.pss_dealers.fields.dealers.city"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "conf.yml").write_text(text)
    with pytest.raises(AudiError, match=message):
        load_settings(tmp_path / "conf.yml")


def test_the_dictionary_is_current():
    assert (support.ROOT / "docs/dictionary.md").read_text() == dictionary(), "run `make docs`"
