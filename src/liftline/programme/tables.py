"""The tables about the programme of tests. Each run replaces the rows."""

from liftline.common.tables import count, day, flag, number, result_table, text

PROGRAMME = result_table(
    "programme",
    "One row an experiment, planned ones too: where it stands, and what it is worth.",
    "experiment",
    status=text("`planned`, `running`, `decided`, `shipped` or `closed`."),
    owner=text("As in its file."),
    tags=text("As in its file, joined by commas."),
    hypothesis=text("As in its file."),
    start=day("The first day of enrolment."),
    end=day("The last: the planned end or, if sooner, the eve of the roll-out."),
    decision=text("The latest in `decisions`."),
    provisional=flag("Whether a lead may still be only speed. Such a gain is not in the total."),
    decided_on=day("The day on which that `ship` or `keep_control` was reached."),
    days_to_decision=count("From `start` to `decided_on`, both included."),
    outcome_variant=text("What everyone got, or is to get."),
    outcome_day=day("From when."),
    outcome_recorded=flag("Whether `outcome` says so, or only the log."),
    metric=text("The primary metric."),
    expected_lift=number("Of what shipped, or else of the leader; NULL once closed."),
    gain_per_30_days=number("The profit, or else revenue, to expect of it at the test's traffic."),
    gain_low=number("The low end of the test's own range for that gain."),
    gain_high=number("Its high end."),
    measured_gain_per_30_days=number("The gain before luck is allowed for."),
    measured_gain_se=number("Its standard error."),
)

UNDECLARED_EXPERIMENTS = result_table(
    "undeclared_experiments",
    "One row an experiment that has two or more variants in the clicks, and no file.",
    "project",
    experiment=text("Its name in the clicks."),
    first_day=day("The first day on which it had clicks."),
    last_day=day("The last."),
    variants=text("Its variants, joined by commas."),
    visits=count("Each day's distinct users, added up."),
    draft=text("The settings that `liftline draft` writes for it."),
)
