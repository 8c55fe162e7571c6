import json
import os
import re
import shutil
import subprocess
import threading
from collections import Counter
from functools import partial
from html import escape, unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import support
from audi import api
from audi.errors import AudiError
from audi.report import charts, write_report
from audi.simulator import Market
from support import audi, rows_of

MARKUP = '</td><script src="/x.js"></script><img src=/x.png> {{ 7 * 7 }} & Søn'


def report_of(lake, out, *flags):
    audi("report", "--lake", lake, "--out", out, "--engine", "sail", *flags)
    return out


def text_of(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page.read_text(), flags=re.DOTALL)).split())


def lake_of_landing(folder):
    audi("run", "--landing", folder / "landing", "--lake", folder / "lake", "--engine", "sail")
    return folder / "lake"


@pytest.fixture(scope="module")
def page(sample, tmp_path_factory):
    return report_of(sample.lake, tmp_path_factory.mktemp("report") / "new folder" / "report.html")


@pytest.fixture(scope="module")
def first_day_page(tmp_path_factory):
    """One dealer on one day, where the dealer and a carline have markup for names."""
    folder = tmp_path_factory.mktemp("first_day")
    market = Market(dealers=1, days=1)
    market.land(folder / "landing")
    name = json.loads(market.dealers(market.days[0]))["data"]["dealersByMarket"]["dealers"][0]["name"]
    for feed, old in (("pss_dealers", name), ("onegraph_carlines", "Q7")):
        [file] = (folder / "landing" / feed).glob("*/*.json")
        file.write_text(file.read_text().replace(old, json.dumps(MARKUP)[1:-1]))
    return report_of(lake_of_landing(folder), folder / "report.html")


def test_the_figures_are_those_of_the_tables(sample, page):
    vehicles = rows_of(sample.lake, "consolidated.inventory")
    active = Counter(
        row["status_code"] for row in vehicles if row["listing_state"] == "ACTIVE" and not row["missed_date"]
    )
    metrics = rows_of(sample.lake, "market.dealer_metrics")
    names = {row["dealer_id"]: row for row in rows_of(sample.lake, "consolidated.dealers")}
    text = text_of(page)
    assert f"At the factory {active['FACTORY']} On the way to port {active['IN_TRANSIT_FROM_FACTORY']} " in text
    assert f"On the lot {active['DEALER_STOCK']:,} Sold {sum(row['sales'] for row in metrics):,} " in text
    for row in metrics:
        place = "{name} {city}, {state}".format_map(names[row["dealer_id"]])
        assert place + " {on_lot} {in_transit} {on_order} {sales} ".format_map(row) in text


def test_models_appear_by_name_and_every_chart_is_drawn(sample, page):
    text = text_of(page)
    assert "2026 Q5 Premium Plus quattro" in text
    assert "2027 RS 5 quattro, Base under cohorts, add" in text
    assert not [row for row in rows_of(sample.lake, "consolidated.models") if row["model_id"] in text.split()]
    assert page.read_text().count('class="marks"') == 5
    assert not re.search(r"\b(None|nan|NaN|undefined)\b", text)


def test_the_vehicles_due_soon_are_those_of_the_estimates(sample, page):
    vehicles = {row["inventory_id"]: row for row in rows_of(sample.lake, "market.vehicles")}
    ahead = [
        (row["estimated_arrival_date"] - sample.market.days[-1]).days
        for row in rows_of(sample.lake, "days_to_lot.arrivals")
        if row["estimated_arrival_date"] and vehicles[row["inventory_id"]]["is_listed"]
    ]
    assert f"Due within 14 days: {sum(0 < days <= 14 for days in ahead)}." in text_of(page)


def test_a_month_ago_is_that_of_the_history(sample, page):
    models = {row["model_id"] for row in rows_of(sample.lake, "consolidated.models") if row["model_code"] == "GUBAAY"}
    history = [row for row in rows_of(sample.lake, "market.model_history") if row["model_id"] in models]
    then, now = (
        sum(row["on_lot"] for row in history if row["history_date"] == sample.market.days[at]) for at in (-31, -1)
    )
    assert f"Q5 {then} \N{RIGHTWARDS ARROW} {now} " in text_of(page)


def test_bars_end_where_aged_stock_begins():
    counts = {0: 1, 15: 2, 45: 4, 46: 8, 120: 16, 121: 32, 900: 64}
    svg = charts.ages([{"days": days, "count": count, "is_dated": True} for days, count in counts.items()])
    bars = re.findall(r"so far: (\S+); vehicles: (\d+)", svg.replace("\N{EN DASH}", "-"))
    assert dict(bars) == {"0-15": "3", "31-45": "4", "46-60": "8", "106-120": "16", "121+": "96"}


def test_the_map_draws_each_look_once(sample, page):
    looks = Counter(row["is_look"] for row in rows_of(sample.lake, "ops.looks") if row["dealer_id"])
    drawn = Counter()
    for verdict, days in re.findall(r'<rect class="(look|partial)" x="\d+" width="(\d+)"', page.read_text()):
        drawn[verdict == "look"] += int(days)
    assert drawn == looks


def test_feed_text_stays_text(first_day_page):
    assert text_of(first_day_page).count(MARKUP) > 3
    assert not re.search(r"<(script|img)", first_day_page.read_text())


def test_a_first_day_says_what_it_cannot_know(first_day_page):
    text = text_of(first_day_page)
    assert "supply \N{EN DASH} no sale seen yet" in text
    assert "The history begins on Oct 31, 2026" in text
    assert "No arrival can be estimated yet" in text


def test_an_earlier_run_replaces_an_earlier_report(spark, sample, tmp_path):
    out = tmp_path / "report.html"
    out.write_text('<meta name="generator" content="audi report">')
    write_report(api.open_lake(sample.lake, engine=support.ENGINE), out, run=1, note="<Simulated>")
    before = rows_of(sample.lake, "market.dealer_metrics", version=1)
    assert f"On the lot {sum(row['on_lot'] for row in before):,} " in text_of(out)
    assert f"<strong>{escape('<Simulated>')}</strong>" in out.read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("mine.html", "not an earlier report"), ("report.pdf", "an .html file"), ("folder.html", "an .html file")],
)
def test_a_wrong_target_is_refused_before_the_lake_is_opened(tmp_path, name, cause):
    (tmp_path / "mine.html").write_text("my own page")
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(AudiError, match=f"{name}: .*{cause}"):
        write_report(None, tmp_path / name)
    assert (tmp_path / "mine.html").read_text() == "my own page"


@pytest.fixture(scope="module")
def directory_only_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("directory_only")
    Market(dealers=1, days=1).land(folder / "all")
    shutil.copytree(folder / "all" / "pss_dealers", folder / "landing" / "pss_dealers")
    return report_of(lake_of_landing(folder), folder / "report.html")


@pytest.mark.system
def test_a_lake_with_no_vehicle_has_a_report(directory_only_page):
    text = text_of(directory_only_page)
    assert "1 of 6 feeds fresh" in text
    assert "No vehicle is listed" in text


def opened_in_chromium(page, profile):
    """The page's DOM, its console messages and the paths that it asked its server for.

    The page's policy turns a request to any other place into a console message.
    """
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.fail("no chromium is on PATH")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=page.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{page.name}"
        command = [chromium, *flags.split(), f"--user-data-dir={profile}", address]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
        server.shutdown()
    return done.stdout, [line for line in done.stderr.splitlines() if ":CONSOLE" in line], asked


@pytest.mark.system
@pytest.mark.parametrize("which", ["page", "first_day_page", "directory_only_page"])
def test_a_browser_opens_it_with_no_error_and_no_request(request, tmp_path, which):
    dom, messages, asked = opened_in_chromium(request.getfixturevalue(which), tmp_path)
    assert "Candidate coverage" in dom
    assert (messages, asked) == ([], ["/report.html"])


@pytest.mark.system
def test_the_browser_would_show_a_request(page, tmp_path):
    (tmp_path / "report.html").write_text(page.read_text().replace("<main>", '<main><img src="/logo.png">'))
    _, messages, _ = opened_in_chromium(tmp_path / "report.html", tmp_path / "profile")
    assert "logo.png" in "".join(messages)
