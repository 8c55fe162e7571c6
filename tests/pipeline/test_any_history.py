"""Whatever happens to a landing folder and to runs, the tables equal a fresh load of what the lake was told to hold."""

import gzip
import random
import shutil
from contextlib import nullcontext
from itertools import count

import pytest

import support
from audi.tables import registry
from lots import ONEGRAPH, PORTAL, dealer_id, file_name, killed_after, lot, write
from payloads import day, span
from support import rows_of

pytestmark = pytest.mark.many_runs

FILES = [(feed, number, dealer) for feed in (ONEGRAPH, PORTAL) for number in span(1, 6) for dealer in (1, 2)]
ANCHOR = FILES[0]  # never withdrawn, since a lake must hold something


class History:
    """A model that shares no code with the loader. A file is (feed, day, dealer), and its content is a price."""

    def __init__(self, lake, seed):
        self.lake, self.random, self.prices = lake, random.Random(seed), count(50_000, 100)
        self.landed = {}  # the sound files in the folder
        self.told = {}  # what the lake holds
        self.withdrawn = {}  # each file that is out, and whether its whole day was named
        self.put(ANCHOR)

    def put(self, file, price=None):
        self.landed[file] = price or next(self.prices)
        self.write(file, lot(*file, msrp=self.landed[file]))

    def write(self, file, text, suffix=""):
        self.delete(file)
        write(self.lake.settings.landing, *file[:2], file_name(file[0], file[2]) + suffix, text)

    def paths(self, file):
        return list(self.lake.settings.landing.glob(f"{file[0]}/{day(file[1])}/{file_name(file[0], file[2])}*"))

    def delete(self, file):
        for path in self.paths(file):
            path.unlink()

    def some(self, files, most=3):
        return self.random.sample(sorted(files), min(most, len(files)))

    def land(self):
        for file in self.some(set(FILES) - self.landed.keys(), 7):
            self.put(file, self.told.get(file))

    def prune(self):
        for file in self.some(self.landed.keys() - {ANCHOR}):
            self.delete(file)
            del self.landed[file]

    def zip(self):
        for file in self.some(self.landed):
            self.write(file, gzip.compress(lot(*file, msrp=self.landed[file])), ".gz")

    def damage(self):
        for file in self.some(self.told.keys() - {ANCHOR}):
            text = lot(*file, msrp=next(self.prices))
            self.write(file, *self.random.choice([(b"",), (text[:-50],), (gzip.compress(text)[:-20], ".gz")]))
            self.landed.pop(file, None)

    def correct(self):
        for file in self.some(self.told) + self.some(self.withdrawn, 1) * self.random.randint(0, 1):
            self.put(file)

    def run(self):
        self.lake.run()
        self.take(self.landed)

    def take(self, files):
        corrected = {file for file in files if self.told.get(file, files[file]) != files[file]}
        days_back = {file[:2] for file in corrected if self.withdrawn.get(file)}
        for file, by_day in list(self.withdrawn.items()):
            if file in corrected or (by_day and file[:2] in days_back and self.paths(file)):
                del self.withdrawn[file]
        self.told |= files

    def crash(self):
        """The run dies, and some of the files that it was loading are then lost."""
        fresh = self.some(set(FILES) - self.told.keys() - self.landed.keys(), 2)
        for file in [*fresh, ANCHOR]:
            self.put(file)
        with killed_after(commits=self.random.randint(1, 6)):
            self.lake.run()
        for file in fresh:
            feed, number, dealer = file
            stored = {
                (row["snapshot_date"], row["file_name"]) for row in rows_of(self.lake.settings.lake, f"raw.{feed}")
            }
            if (day(number), file_name(feed, dealer)) in stored:  # that commit was made before the kill
                self.take({file: self.landed[file]})
            self.delete(file)
            del self.landed[file]
        self.run()

    def withdraw(self):
        [file] = self.some([file for file in self.told.keys() - self.withdrawn.keys() if file[:2] != ANCHOR[:2]], 1)
        part, files = self.part_around(file)
        self.amend(file, **part)
        self.withdrawn = dict.fromkeys(files, not part) | self.withdrawn

    def undo(self):
        if not self.withdrawn:
            self.withdraw()
        part, files = self.part_around(file := self.some(self.withdrawn, 1)[0])
        self.amend(file, undo=True, **part)
        self.withdrawn = {other: by_day for other, by_day in self.withdrawn.items() if other not in files}

    def part_around(self, file):
        part = self.random.choice([{}, {"dealer": dealer_id(file[2])}, {"file": file_name(file[0], file[2])}])
        return part, [file] if part else [other for other in self.told if other[:2] == file[:2]]

    def amend(self, file, /, **options):
        """Half of these are killed, and given again."""
        for fate in [killed_after(commits=self.random.randint(1, 3))] * self.random.randint(0, 1) + [nullcontext()]:
            with fate:
                self.lake.withdraw(file[0], day(file[1]), accept_row_loss=True, **options)

    def assert_equals_a_fresh_load(self, folder):
        """Only the names of files may differ, since a zipped file keeps the name under which it was first stored."""
        for file in self.told.keys() - self.withdrawn.keys():
            write(folder / "landing", *file[:2], file_name(file[0], file[2]), lot(*file, msrp=self.told[file]))
        support.run(folder / "landing", folder / "lake")
        derived = [name for name in registry.tables() if not name.startswith("raw.")]
        found, fresh = (support.contents(lake, derived) for lake in (self.lake.settings.lake, folder / "lake"))
        for name in derived:
            assert sorted(row.replace(".jsonl.gz", ".jsonl") for row in found[name].elements()) == sorted(
                fresh[name].elements()
            ), name
        shutil.rmtree(folder)


def live_through(history, rounds, folder):
    history.land()
    history.run()
    for _ in range(rounds):
        chores = 2 * [history.land, history.prune, history.zip, history.damage, history.correct]
        history.random.shuffle(chores)
        for command in history.random.sample([history.run, history.crash, history.withdraw, history.undo], 4):
            for chore in chores[:3]:
                chore()
            del chores[:3]
            command()
            history.assert_equals_a_fresh_load(folder)


def test_the_records_are_those_of_a_fresh_load(records_only, lake, tmp_path):
    live_through(History(lake, seed=1), 1, tmp_path / "fresh")


@pytest.mark.system
@pytest.mark.parametrize("seed", [2, 3, 4])
def test_every_table_is_that_of_a_fresh_load(lake, tmp_path, seed):
    live_through(History(lake, seed), 3, tmp_path / "fresh")
