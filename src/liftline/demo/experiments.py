"""The demo's tests: a true winner, a variant that is only faster, a broken split and an MVT."""

from collections.abc import Callable
from datetime import date, timedelta
from itertools import product
from textwrap import dedent

import numpy as np
import pandas as pd

from liftline.common.sql import Connection
from liftline.demo.simulators.delayed import DelayedTest, draw_delays
from liftline.demo.simulators.rollouts import RolloutWorld
from liftline.demo.story import Marking, Story
from liftline.sources.schema import SourceKind

Logs = tuple[pd.DataFrame, pd.DataFrame]

_NOTES = {
    "checkout_page": ("Fewer fields bring more orders", "growth", "checkout"),
    "countdown_timer": ("A deadline makes more people buy", "growth", "urgency"),
    "shipping_banner": ("Free shipping should be said sooner", "brand", "checkout"),
    "landing_page": ("Reviews persuade better than features", "brand", "landing"),
}


def true_winner(seed: int, today: date) -> Story:
    name, world = "checkout_page", RolloutWorld(users_a_day=1_600, gain=0.045, tablet_gain=-0.045)
    rollout = today - timedelta(world.rollout_days)
    start = rollout - timedelta(world.test_days)
    clicks, conversions = world.logs(seed, start, name)
    delays = draw_delays(np.random.default_rng([seed, 1]), len(conversions), longest=7)
    conversions["timestamp"] += pd.to_timedelta(delays, unit="D").round("s")
    settings = f"""
        start: {start}
        window_days: 7
        variants: [A, B]
        segments: [device, source]
        checks: {{harmed_segments: true}}
        outcome: {{variant: B, day: {rollout}, users_return: false}}
    """

    def mark(db: Connection) -> Marking:
        decision, variant, reason = _decision(db, name)
        query = "select status, detail from causal_checks where experiment = ? order by check_name"
        (held, of_gain), (harmless, of_harm) = db.execute(query, [name]).fetchall()
        return Marking(
            f"{reason} {of_harm} {of_gain}",
            f"B adds {world.gain * 100:g} points to a rate of {world.rate:.0%}, but takes away "
            f"{-world.tablet_gain * 100:g} on tablets. Its gain lasts after the roll-out.",
            (decision, variant, harmless) == ("ship", "B", "fail") and held != "fail",
        )

    return _story(name, "a true winner, shipped", settings, (clicks, conversions), mark)


def only_faster(seed: int, today: date) -> Story:
    name, rate = "countdown_timer", 0.08
    test = DelayedTest([[1_000, 1_000]] * 18, [rate, rate], paces=[0.4, 0.8])

    def mark(db: Connection) -> Marking:
        truth = f"Both convert {rate:.0%} of users; B's buyers only buy sooner."
        return _marked(db, name, f"{truth} {_plain_count(db, name)}", "continue", "keep_control")

    settings, logs = _running(name, test, np.random.default_rng(seed), today)
    return _story(name, "faster, not better", settings, logs, mark)


def broken_split(seed: int, today: date) -> Story:
    name, lost, rng = "shipping_banner", 0.15, np.random.default_rng(seed)
    # Those lost would not have bought, so the rest make B look better than it is.
    test = DelayedTest(rng.poisson([600, 600 * (1 - lost)], (14, 2)), [0.08, 0.08 / (1 - lost)])
    truth = (
        f"B is no better. It loads slowly, and {lost:.0%} of its users leave before they are "
        "logged, which flatters its rate."
    )
    settings, logs = _running(name, test, rng, today)
    return _story(
        name, "a broken split", settings, logs, lambda db: _marked(db, name, truth, "invalid")
    )


def multivariate(seed: int, today: date) -> Story:
    name, days = "landing_page", 18
    start = today - timedelta(days)
    headlines = {"features": 0.0, "price": 0.01, "reviews": 0.02}
    images = {"product": 0.0, "people": 0.005}
    buttons = {"buy": 0.0, "try": 0.02}
    best = "reviews/people/try"
    rates = {
        f"{headline}/{image}/{button}": 0.08
        + headlines[headline]
        + images[image]
        + buttons[button]
        + 0.035 * (headline == "reviews" and image == "people")
        + 0.025 * (headline == "reviews" and button == "try")
        for headline, image, button in product(headlines, images, buttons)
    }
    test = DelayedTest([[220] * len(rates)] * days, list(rates.values()))
    clicks, conversions = test.logs(np.random.default_rng(seed), name, start)
    clicks["variant"] = clicks["variant"].map(dict(zip(test.variants, rates, strict=True)))
    settings = f"""
        start: {start}
        factors:
          headline: [{", ".join(headlines)}]
          image: [{", ".join(images)}]
          button: [{", ".join(buttons)}]
        decision: {{min_days: 14}}
        traffic: {{policy: thompson, control_floor: 0.1}}
    """

    def mark(db: Connection) -> Marking:
        decision, variant, reason = _decision(db, name)
        query = """
            select min(decided_on), max(firm_on) from decisions where experiment = ? and variant = ?
        """
        [(decided_on, firm_on)] = db.execute(query, [name, best]).fetchall()
        days_early = (firm_on - decided_on).days if decided_on else 0
        return Marking(
            reason,
            f"{best} is the best of {len(rates)} patterns, at {rates[best]:.1%} against the "
            f"control's {next(iter(rates.values())):.1%}. Waiting for the window to close "
            f"would have taken {days_early} more days.",
            (decision, variant) == ("ship", best) and days_early > 0,
        )

    return _story(name, "a multivariate test, called early", settings, (clicks, conversions), mark)


def _running(
    name: str, test: DelayedTest, rng: np.random.Generator, today: date
) -> tuple[str, Logs]:
    """The settings and logs of an A/B test that has run until today."""
    start = today - timedelta(len(test.users))
    return f"start: {start}\nvariants: [A, B]\n", test.logs(rng, name, start)


def _marked(db: Connection, name: str, truth: str, *right: str) -> Marking:
    decision, _, reason = _decision(db, name)
    return Marking(reason, truth, decision in right)


def _story(
    name: str,
    title: str,
    settings: str,
    logs: Logs,
    mark: Callable[[Connection], Marking],
) -> Story:
    sources: dict[SourceKind, pd.DataFrame] = {"clicks": logs[0], "conversions": logs[1]}
    notes = "hypothesis: {}\nowner: {}\ntags: [{}]\n".format(*_NOTES[name])
    return Story("experiments", name, title, dedent(settings) + notes, sources, mark)


def _decision(db: Connection, name: str) -> tuple[str, str | None, str]:
    query = """
        select decision, variant, reason from decisions
        where experiment = ? order by as_of desc limit 1
    """
    [(decision, variant, reason)] = db.execute(query, [name]).fetchall()
    return decision, variant, reason


def _plain_count(db: Connection, name: str) -> str:
    """What a z-test on the conversions so far concludes."""
    query = """
        select users, observed from variant_estimates where experiment = ? and metric = 'conversion'
        qualify as_of = max(as_of) over () order by variant
    """
    users, rates = np.array(db.execute(query, [name]).fetchall()).T
    z = (rates[1] - rates[0]) / np.sqrt(np.sum(rates * (1 - rates) / users))
    return (
        f"A plain count shows {rates[1]:.2%} against {rates[0]:.2%}, a lift of "
        f"{rates[1] / rates[0] - 1:+.0%} (z = {z:.1f}), and would "
        f"{'have shipped B' if z > 1.96 else 'not have shipped B either'}."
    )
