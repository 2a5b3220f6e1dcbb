"""The view `user_metrics` is SQL and the estimates are Python, and the two must agree."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments.scenes import Scenes, day

METRICS = {
    "conversion": "{event: purchase}",
    "shoes": "{kind: sum, where: \"category = 'shoes'\"}",
    "shoe_margin": "{kind: sum, event: purchase, where: \"category = 'shoes'\", value: margin}",
    "had_margin": "{event: purchase, value: margin}",
    "large": "{where: revenue > 40}",
    "items": "{kind: sum, value: quantity}",
    "carts": "{kind: count, event: [cart, removeFromCart], cap: 1}",
    "refunds": "{kind: count, event: refund}",
    "capped": "{kind: sum, cap_quantile: 0.7}",
    "today": "{event: purchase, window_days: 0}",
    "soon": "{kind: sum, window_days: 1}",
    "long": "{event: purchase, window_days: 6}",
    "back": "{kind: retention, after_days: 1, within_days: 2.5}",
    "checkout": "{kind: funnel, steps: [cart, {event: purchase, where: quantity > 1}]}",
    "twice": "{kind: funnel, steps: [purchase, purchase]}",
    "basket": "{kind: ratio, event: purchase, numerator: {kind: sum}, denominator: {kind: count}}",
}
COMMON = f"window_days: 3\nsecondary: [{', '.join(list(METRICS)[1:])}]\n"
EXPERIMENTS = {
    "plain": "variants: [A, B]",
    "costly": "variants: {A: {}, B: {cost_per_user: 0.5}}\nvalue_per_conversion: 20",
    "skipping": f"variants: {{A: {{weight: 2}}, B: {{}}}}\nskip_days: [{day(1)}]",
    "closed": f"variants: [A, B]\noutcome: {{variant: B, day: {day(4)}}}",
    "accounts": "variants: [A, B]\nunit: account",
}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    declared = "".join(f"  {name}: {metric}\n" for name, metric in METRICS.items())
    scenes = Scenes(tmp_path_factory.mktemp("user_metrics"), f"metrics:\n{declared}")
    random = np.random.default_rng(3)

    def rows(count, days):
        seconds = pd.to_timedelta(random.integers(0, days * 86400, count), "s")
        user = random.integers(0, 400, count)
        return pd.DataFrame({"timestamp": pd.Timestamp(day(0)) + seconds, "user_id": user})

    clicks, events = rows(500, 5), rows(3000, 12)
    arm = (clicks.user_id + (random.random(500) < 0.03)) % 2
    clicks = clicks.assign(variant=np.take(["A", "B"], arm), account=clicks.user_id % 20 * 2 + arm)
    names = ["purchase", "cart", "refund", "removeFromCart"]
    event = random.choice(names, 3000, p=[0.5, 0.3, 0.1, 0.1])

    def sometimes(values):
        return pd.Series(values).where((random.random(3000) < 0.9) & (event != "refund"))

    events = events.assign(
        event=event,
        revenue=sometimes(random.integers(5, 80, 3000)).fillna(pd.Series(event).map({"refund": 9}))
        * np.where(event == "removeFromCart", -1, 1),
        category=sometimes(random.choice(["shoes", "hats"], 3000)),
        margin=sometimes(random.integers(1, 9, 3000)),
        quantity=random.integers(1, 4, 3000),
    )
    scenes.write("conversions/events.csv", events)
    for name, settings in EXPERIMENTS.items():
        scenes.add(name, COMMON + settings, clicks.assign(experiment=name, value="kept"))
    return scenes


@pytest.mark.parametrize("today", [day(4), day(11)])
def test_the_means_are_the_observed_figures_and_once_matured_the_estimates(scenes, today):
    assert scenes.run(today).problems == ()
    means = scenes.sql(
        f"""
        from (
            select experiment, metric, variant, count(*) as listed, avg(value) as mean,
                bool_and(is_matured) as is_matured, min(source_value) as attribute
            from user_metrics group by all
        )
        full join (from variant_estimates where as_of = '{today}')
            using (experiment, metric, variant)
        """
    )
    without = means[means.listed.isna()]
    assert set(without.metric) == {"basket", "checkout.purchase", "twice.2"}
    means = means.drop(without.index).set_index(["experiment", "metric", "variant"])
    assert means["mean"].to_dict() == pytest.approx(means.observed.to_dict())
    assert (means.listed == means.users).all()
    assert (means.attribute == "kept").all()
    matured = means[means.is_matured.astype(bool)]
    assert matured["mean"].to_dict() == pytest.approx(matured.estimate.to_dict())
    assert (len(matured) > len(means) / 2) == (today == day(11))
