"""An append-only record of what was said about each day, and why it was later restated."""

from datetime import UTC, datetime

import pyarrow as pa

from liftline.common.tables import count, flag, instant, result_table, text
from liftline.engine.results.arrow import schema
from liftline.engine.workspace import Workspace
from liftline.publish.causes import Causes
from liftline.store.relation import no_rows

DECISION_LOG = result_table(
    "decision_log",
    "One row each time that a day's decision was first published or restated. Append-only.",
    "experiment",
    revision=count("1 for what was first said about the day, then 2, 3…"),
    logged_at=instant("When it was published."),
    decision=text("The decision."),
    variant=text("The variant that it named."),
    reason=text("The reason that it gave."),
    provisional=flag("Whether it was provisional."),
    previous_decision=text("The decision that this row restates."),
    what_changed=text("The files or settings that caused the restatement."),
)

_NO_OWN_CAUSE = "Liftline was upgraded, or logs or experiments other than its own changed"


def select_decision_log(workspace: Workspace) -> str:
    file = workspace.manifest.decision_log
    return f"from {workspace.data.scan([file])}" if file else no_rows(DECISION_LOG.types)


def append_decisions(workspace: Workspace, decisions: str, causes: Causes) -> None:
    """Logs each row of the query `decisions` that is new, or differs from what was last said."""
    log = select_decision_log(workspace)
    news = f"""
        with said as (
            from ({log})
            qualify revision = max(revision) over (partition by experiment, as_of)
        )
        select experiment, as_of, coalesce(said.revision, 0) + 1 as revision,
            now.decision, now.variant, now.reason, now.provisional,
            said.decision as previous_decision
        from ({decisions}) as now left join said using (experiment, as_of)
        where (now.decision, now.variant, now.reason, now.provisional)
            is distinct from (said.decision, said.variant, said.reason, said.provisional)
        order by all
    """
    entries = workspace.db.sql(news).to_arrow_table().to_pylist()
    logged_at = datetime.now(UTC)
    for entry in entries:
        entry["logged_at"] = logged_at
        if entry["revision"] > 1:
            is_flip = entry["decision"] != entry["previous_decision"]
            found = causes.of("experiments", entry["experiment"], entry["as_of"], closely=is_flip)
            entry["what_changed"] = found or _NO_OWN_CAUSE
    if entries:
        workspace.db.register("entries", pa.Table.from_pylist(entries, schema(DECISION_LOG)))
        query = f"({log}) union all by name (from entries)"
        file, _ = workspace.data.write(workspace.db, DECISION_LOG.name, query)
        workspace.manifest.decision_log = file
