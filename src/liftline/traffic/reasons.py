"""A day's recommendation, in words."""

from collections.abc import Sequence
from datetime import date

from liftline.common.wording import listed
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.sample import PatternSample
from liftline.traffic.stats.policies import Step


def explain(
    patterns: Patterns,
    step: Step,
    sample: PatternSample,
    drops: int,
    broken: Sequence[date],
    harmful: Sequence[str],
) -> str:
    traffic = patterns.experiment.traffic
    if traffic.policy == "fixed":
        sentences = ["Keep the declared split."]
    elif broken:
        sentences = [
            f"The logs of {broken[0]} are missing or broken, so the split rests on the days before "
            "it, and nothing more is dropped until they are mended."
        ]
    elif traffic.policy == "thompson":
        sentences = _thompson(patterns, step, sample)
    else:
        sentences = _pruning(step, sample, drops)
    if harmful:
        sentences.append(
            f"Not served, for breaking a guardrail or losing money: {listed(harmful, 5)}."
        )
    if step.floor:
        until = "" if traffic.control_floor else " until the call is made"
        sentences.append(f"Control keeps at least {100 * step.floor:g}%{until}.")
    if traffic.policy != "fixed" and not traffic.served:
        sentences.append(
            "If you serve this split, log it under `traffic.served`, or the sample-ratio check "
            "will fail."
        )
    return " ".join(sentences)


def _thompson(patterns: Patterns, step: Step, sample: PatternSample) -> list[str]:
    if not sample.outcomes.converters:
        return ["Nobody has converted yet, so keep the declared split."]
    split = step.split
    top = int(split.shares.argmax())
    name = patterns.names(split.patterns[[top]])[0]
    sentences = [
        "Traffic follows each one's chance of being the best; "
        f"{name} gets the most, {split.shares[top]:.1%}."
    ]
    if not sample.has_matured(split.patterns).all():
        sentences.append(
            "Creatives whose first users have not matured may only be slow, so they keep at least "
            "a quarter of their declared share."
        )
    return sentences


def _pruning(step: Step, sample: PatternSample, drops: int) -> list[str]:
    if sample.horizon < sample.window:
        return ["Nothing is dropped until the first users have matured: a loser may only be slow."]
    if not drops:
        return ["None is far enough behind the leader to be dropped."]
    return [f"{drops:,} dropped so far for trailing the leader; {step.alive:,} left to serve."]
