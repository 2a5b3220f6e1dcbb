"""A test at every stage, and the ways in which a split can change."""

from tests.experiments.scenes import Scenes, day
from tests.simulators.lifecycles import ServedTest

LAST = day(27)
AB = "window_days: 3\nvariants: [A, B]\n"
EVEN, TIE = [0.5] * 14, (0.1, 0.1)
ROLLED_OUT = ServedTest(EVEN + [1] * 14)
RAMP = EVEN + [0.7] * 3 + [0.8] * 3 + [1] * 8


def outcome(variant, number):
    return f"outcome: {{variant: {variant}, day: {day(number)}}}\n"


SCENES = {
    "untouched": ("", ServedTest(EVEN * 2)),
    "recorded": (outcome("B", 14) + "owner: growth\ntags: checkout, q1", ROLLED_OUT),
    "recorded_late": (outcome("B", 17), ROLLED_OUT),
    "recorded_ahead": (outcome("B", 28), ServedTest(EVEN * 2)),
    "recorded_ramp": (outcome("B", 20), ServedTest(RAMP, TIE)),
    "closed": (outcome("A", 14), ServedTest(EVEN + [0] * 14)),
    "unrecorded": ("", ROLLED_OUT),
    "midday": ("", ServedTest([*EVEN, 0.65] + [0.99] * 13)),
    "ramp": ("", ServedTest(RAMP)),
    "ramp_back": ("", ServedTest([1 - share for share in RAMP], TIE)),
    "held_back": ("", ServedTest(EVEN + [0.9] * 14)),
    "taken_back": ("", ServedTest(EVEN + [1] * 7 + [0] * 7)),
    "ended": (f"end: {day(13)}", ROLLED_OUT),
    "ended_no_returns": (f"end: {day(13)}", ServedTest(EVEN + [1] * 14, returns=0.002)),
    "ended_on_control": (f"end: {day(13)}", ServedTest(EVEN + [0] * 14)),
    "declared": (f"splits: {{{day(14)}: {{A: 3, B: 7}}}}", ServedTest(EVEN + [0.7] * 14)),
    "broken": ("", ServedTest([0.6] * 28)),
    "broken_then_rolled_out": ("", ServedTest([0.6] * 14 + [1] * 14)),
    "stuck": ("", ServedTest(EVEN + [0.7] * 14)),
    "a_unlogged": ("", ServedTest(EVEN * 2, lost={"A": (14, 1)})),
    "b_unlogged": ("", ServedTest(EVEN * 2, lost={"B": (14, 1)})),
    "a_leaks": ("", ServedTest(EVEN * 2, lost={"A": (14, 0.4)})),
    "holdout": (
        "tags: [Holdout]\nsplits: {2026-03-01: {A: 1, B: 4}}",
        ServedTest([0.8] * 28),
    ),
    "resumed": ("", ServedTest(EVEN + [0] * 3 + [0.5] * 11)),
}


def write(root, *names):
    site = Scenes(root)
    for name in names or SCENES:
        settings, test = SCENES[name]
        site.add_simulated(name, AB + settings, test, seed=list(SCENES).index(name))
    return site
