import numpy as np
import pytest

from tests.browser import browser  # noqa: F401
from tests.experiments.scenes import day
from tests.programme.stages import AB, EVEN, LAST, write
from tests.simulators.lifecycles import ServedTest


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    site = write(tmp_path_factory.mktemp("programme"))
    notes = "hypothesis: Fewer <b>fields</b>\nowner: Ｍａｙａ"
    site.write("experiments/planned.yaml", f"start: {day(40)}\n{AB}{notes}")
    for number, (name, shares, labels) in enumerate(
        [
            ("no file", EVEN + [1] * 14, {"A": "yes: 1", "B": "Control"}),
            ("../uneven", [0.1] * 14, {"B": "control"}),
            ("one_variant", [1] * 14, {}),
        ]
    ):
        clicks, _ = ServedTest(shares).logs(np.random.default_rng(0), name, day(2))
        site.write(f"clicks/undeclared{number}.csv", clicks.replace({"variant": labels}))
    assert not site.run(LAST).problems
    return site
