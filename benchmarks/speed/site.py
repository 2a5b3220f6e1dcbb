"""A workload's project in a scratch folder, whose files arrive a day at a time."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from benchmarks.speed.measure import Cost, liftline
from benchmarks.speed.workload import Workload
from liftline.common.folders import STATE_FOLDER


@dataclass(frozen=True)
class Site:
    root: Path
    workload: Workload

    def arrive(self, number: int) -> None:
        """Only the files of the days up to this one are there."""
        for file in list(self.root.glob("logs/*/*")):
            has_come = file.name[:10] <= str(self.workload.day(number))
            file.rename(file.with_suffix(".csv" if has_come else ".later"))

    def run(self, number: int) -> Cost:
        self.arrive(number)
        return liftline(self.root, "run", "--day", self.workload.day(number))

    def median_run(self, number: int) -> Cost:
        """Of three from the same store, for a figure that others are divided by."""
        costs = []
        for _ in range(2):
            with self.same_store_afterwards():
                costs.append(self.run(number))
        return sorted([*costs, self.run(number)])[1]

    def last_day(self) -> tuple[Cost, Cost]:
        """The costs of building all days but the last, and then of the last."""
        return self.run(self.workload.days - 1), self.run(self.workload.days)

    def add_setting(self, text: str, file: str = "liftline.yaml") -> None:
        with (self.root / file).open("a") as settings:
            settings.write(f"\n{text}\n")

    def forget(self) -> None:
        shutil.rmtree(self.root / STATE_FOLDER, ignore_errors=True)
        (self.root / "warehouse.duckdb").unlink(missing_ok=True)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Afterwards, the store and the settings are as they were."""
        with self.same_store_afterwards():
            yield
        shutil.rmtree(self.root / "experiments")
        self.workload.write_settings(self.root)

    @contextmanager
    def same_store_afterwards(self) -> Iterator[None]:
        state, kept = self.root / STATE_FOLDER, self.root / uuid4().hex
        warehouse = (self.root / "warehouse.duckdb").read_bytes()
        # Parquet files never change, so a link is as good as a copy.
        shutil.copytree(state, kept, copy_function=_link_or_copy)
        yield
        self.forget()
        kept.rename(state)
        (self.root / "warehouse.duckdb").write_bytes(warehouse)


def _link_or_copy(source: str, target: str) -> None:
    (os.link if source.endswith(".parquet") else shutil.copy2)(source, target)


@contextmanager
def new_site(workload: Workload) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        # In another process, so that its memory is not counted as that of later children.
        script = f"from {Workload.__module__} import *; {workload!r}.write(Path({folder!r}))"
        subprocess.run([sys.executable, "-c", script], check=True)
        yield Site(Path(folder), workload)
