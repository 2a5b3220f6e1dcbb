"""How often `feed_break` fails, on any day, in a healthy 60-day test.

Most tests go to the checks as daily figures; a few go through the pipeline as files.

    python -m benchmarks.feeds.false_alarms [--tests 500] [--from-files 5] [--seed 0]
"""

import argparse
from collections import Counter
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.experiments.harness import print_header, print_row, share
from liftline.experiments.stats.swaps import swaps
from liftline.sources.feeds.judging import judge
from tests.simulators.healthy_sites import (
    DAYS,
    SITES,
    Swings,
    as_figures,
    as_logs,
    as_triangle,
    draw_sums,
)
from tests.simulators.shop import day

_MOST_CLICKS = 200_000


def faults_found(site: Swings, rng: np.random.Generator) -> set[str]:
    sums = draw_sums(site, rng)
    findings = (found for source in as_figures(site, rng, sums).items() for found in judge(*source))
    triangle = as_triangle(site, sums, *rng.spawn(1))
    is_swapped = any(swaps(triangle, np.arange(DAYS), noise=np.ones((DAYS, 2))))
    faults = {found.fault.kind for found in findings if found.status == "fail"}
    return faults | {"swapped"} if is_swapped else faults


def fails_from_files(site: Swings, rng: np.random.Generator) -> bool:
    site = replace(site, users=min(site.users, _MOST_CLICKS / site.traffic.sum()))
    with TemporaryDirectory() as root:
        project = as_logs(site, rng.integers(2**32)).write(root, promised=rng.random() < 0.5)
        project.run(day(DAYS - 1))
        return bool(
            project.rows("from health_checks where (check_name, status) = ('feed_break', 'fail')")
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--tests", type=int, default=500)
    parser.add_argument("--from-files", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_header("Site", "Tests that fail, %", "From files", "Faults alleged")
    for number, (name, draw) in enumerate(SITES.items()):
        rng = np.random.default_rng([options.seed, number])
        found = [faults_found(draw(rng), rng) for _ in range(options.tests)]
        failed = sum(fails_from_files(draw(rng), rng) for _ in range(options.from_files))
        kinds = dict(Counter(kind for kinds in found for kind in kinds))
        print_row(name, share(list(map(bool, found))), f"{failed} of {options.from_files}", kinds)


if __name__ == "__main__":
    main()
