"""A `Result` in plain words."""

from collections.abc import Iterator

from liftline.api.result import Arm, Comparison, Result
from liftline.common.wording import as_precise_as, chance, plural


def describe(result: Result) -> str:
    profit = ["", "Profit per user", *_lines(result.profit)] if result.profit else []
    return "\n".join([*_lines(result), *profit, "", verdict(result)])


def verdict(result: Result) -> str:
    if result.early_calls:
        return "\n".join(
            f"{name} beats {result.control} by more than chance and late conversions can explain. "
            f"The size of its lift is provisional until {result.provisional_until}."
            for name in result.early_calls
        )
    if result.provisional_until:
        return (
            f"Provisional until {result.provisional_until}: before the first users' window has "
            "closed, a faster variant cannot be told from a better one."
        )
    sentences = [
        _against_control(result, name, comparison)
        for name, comparison in result.comparisons.items()
    ]
    sentences += filter(None, (_against_benchmark(result, name) for name in result.arms))
    if result.profit and result.comparisons:
        sentences.append(_most_profitable(result, result.profit))
    return "\n".join(sentences) or "One variant alone has nothing to be compared with."


def _against_control(result: Result, name: str, comparison: Comparison) -> str:
    if comparison.p_adjusted is None or comparison.diff is None:
        return f"{name} cannot be compared with {result.control}: {comparison.reason}."
    if comparison.p_adjusted < result.alpha:
        side = "above" if comparison.diff > 0 else "below"
        return f"{name} is {side} {result.control} by more than chance explains."
    count = len(result.comparisons)
    among = f", among {count} comparisons" if count > 1 else ""
    return (
        f"No clear difference between {name} and {result.control}: chance could explain it{among}."
    )


def _against_benchmark(result: Result, name: str) -> str | None:
    if not (test := result.arms[name].benchmark):
        return None
    if test.p_value < result.alpha / len(result.arms):
        side = "above" if test.z > 0 else "below"
        return f"{name} is {side} the benchmark by more than chance explains."
    return f"No clear difference between {name} and the benchmark: chance could explain it."


def _most_profitable(rates: Result, profit: Result) -> str:
    name, popular = _leader(profit), _leader(rates)
    chance = _chance(profit.arms[name].prob_best)
    sentence = (
        f"{name} has the highest expected profit (chance to be the most profitable: {chance})"
    )
    return sentence + ("." if name == popular else f", though {popular} converts more often.")


def _leader(result: Result) -> str:
    return max(result.arms, key=lambda name: result.arms[name].posterior_mean or 0)


def _lines(result: Result) -> Iterator[str]:
    for name, arm in result.arms.items():
        role = " (control)" if name == result.control and result.comparisons else ""
        users = f"{'of' if result.is_rate else 'over'} {plural(arm.users, 'user')}"
        users += "" if arm.units is None else f" in {plural(arm.units, 'unit')}"
        interval = f"{_level(result, arm.ci_low)} to {_level(result, arm.ci_high)}"
        spread = "" if arm.ci_low is None else f", {_confidence(result)} interval {interval}"
        yield f"{name}{role}: {_level(result, arm.estimate)} {users}{spread}"
        details = [*_arm_details(result, arm)]
        if name in result.comparisons:
            details += _comparison_details(result, result.comparisons[name])
        yield from (f"  {detail}" for detail in details)


def _arm_details(result: Result, arm: Arm) -> Iterator[str]:
    if _level(result, arm.observed) != _level(result, arm.estimate):
        yield f"before correction: {_level(result, arm.observed)}"
    if result.prior or len(result.arms) == 1:
        yield (
            f"with {'the' if result.prior else 'a flat'} prior: "
            f"mean {_level(result, arm.posterior_mean)}, "
            f"median {_level(result, arm.posterior_median)}, {_confidence(result)} likely "
            f"{_level(result, arm.credible_low)} to {_level(result, arm.credible_high)}"
        )
    if test := arm.benchmark:
        yield (
            f"against the benchmark of {_level(result, test.rate)}: z = {test.z:.3f}, "
            f"{_p(test.p_value)}, chance to be above it {_chance(test.prob_above)}"
        )
    if buyers := arm.next_buyers:
        yield f"buyers among the next {buyers.users:,}: {buyers.low:,} to {buyers.high:,}"
    if len(result.arms) > 2:
        yield f"chance to beat all others: {_chance(arm.prob_best)}"


def _comparison_details(result: Result, figures: Comparison) -> Iterator[str]:
    scale, unit = (100, " points") if result.is_rate else (1, "")

    def change(value: float | None, sign: str = "+") -> str:
        return _figure(value, scale, sign, like=figures.diff_se)

    if figures.p_value is not None:
        yield (
            f"difference: {change(figures.diff)}{unit} ({change(figures.diff_low)} to "
            f"{change(figures.diff_high)}), {_p(figures.p_value)}"
        )
    if figures.lift is not None and figures.lift_low is not None:
        yield f"lift: {figures.lift:+.2%} ({figures.lift_low:+.2%} to {figures.lift_high:+.2%})"
    if figures.prob_better is not None:
        yield (
            f"{'with the prior, ' * bool(result.prior)}"
            f"chance to beat {result.control}: {_chance(figures.prob_better)}; "
            f"expected loss if chosen: {change(figures.expected_loss, '')}{unit}"
        )


def _level(result: Result, value: float | None) -> str:
    size = abs(result.arms[result.control].estimate or 0) / 10
    if result.is_rate and value is not None:
        return _figure(value, 100, like=size) + "%"
    return _figure(value, 1, like=size)


def _figure(value: float | None, scale: float, sign: str = "", *, like: float | None) -> str:
    return "unknown" if value is None else as_precise_as(value * scale, like and like * scale, sign)


def _chance(value: float | None) -> str:
    return "unknown" if value is None else chance(value, 1, beyond="<>")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _confidence(result: Result) -> str:
    return f"{100 * (1 - result.alpha):g}%"
