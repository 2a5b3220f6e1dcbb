"""Whether the rows that a file gained or lost are an experiment's. This reads the logs."""

from collections.abc import Mapping

from liftline.common.sql import literal
from liftline.engine.workspace import Workspace
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.schema import EVENT_KINDS, SourceKind
from liftline.store.manifest import Change


def touches(
    workspace: Workspace, logs: Mapping[SourceKind, CleanedLog], change: Change, experiment: str
) -> bool:
    """True where it cannot be told."""
    signs = {file: sign for file, sign in zip(change.stored, (-1, 1), strict=True) if file}
    is_kept = signs and all((workspace.data.path / file).exists() for file in signs)
    if change.source not in ("clicks", "conversions") or not is_kept:
        return True
    versions = " union all by name ".join(
        f"(select * exclude (_file, _line), {sign} as _sign from {workspace.data.scan([file])})"
        for file, sign in signs.items()
    )
    changed = f"select * exclude _sign from ({versions}) group by all having sum(_sign) <> 0"
    name = literal(experiment)
    ours = f"experiment = {name}" if change.source == "clicks" else _of_its_users(logs, name)
    return bool(workspace.db.execute(f"from ({changed}) where {ours} limit 1").fetchall())


def _of_its_users(logs: Mapping[SourceKind, CleanedLog], name: str) -> str:
    """A condition on conversions. A user may have clicked under one id and bought under another."""
    rows = {kind: f"({logs[kind].select_for_analysts()})" for kind in EVENT_KINDS}
    clickers = f"select user_id from {rows['clicks']} where experiment = {name}"
    logins = [
        f"select unnest([user_id, anonymous_id]) from {log} where anonymous_id is not null "
        f"and (anonymous_id in ({clickers}) or user_id in ({clickers}))"
        for log in rows.values()
    ]
    return f"user_id in ({' union all '.join([clickers, *logins])})"
