"""Writes the JSON files that a site serves variants from. `liftline.serving` reads them."""

import json
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from liftline.common.errors import InputError
from liftline.common.files import replacing
from liftline.common.folders import ALLOCATIONS_FOLDER, STATE_FOLDER
from liftline.common.sql import Connection
from liftline.experiments.settings import Experiment
from liftline.project.project import Project
from liftline.serving import Document

_FORMAT = "liftline-allocations-1"

_LATEST = """
    select experiment, as_of, list(variant order by variant), list(share order by variant)
    from allocations
    semi join (select experiment, max(as_of) as as_of from allocations group by all)
        using (experiment, as_of)
    where share > 0
    group by all
"""


def write_allocations(db: Connection, project: Project) -> None:
    """Adds each experiment's newest split to its file. A split once written is never lost."""
    experiments = {experiment.name: experiment for experiment in project.experiments}
    for name, as_of, variants, shares in db.execute(_LATEST).fetchall():
        # An experiment whose settings are absent or cannot be read keeps the file that it has.
        if name in experiments:
            day = as_of + timedelta(days=1)
            split = _split(experiments[name], day, dict(zip(variants, shares, strict=True)))
            _publish(project.root, name, day, split)
    planned = db.execute("select experiment from programme where status = 'planned'").fetchall()
    for experiment in (experiments[name] for (name,) in planned if name in experiments):
        # Settings that offer nothing are reported when the test starts.
        with suppress(InputError):
            split = _split(experiment, experiment.start, _first_shares(experiment))
            _publish(project.root, experiment.name, experiment.start, split)


def _first_shares(experiment: Experiment) -> dict[str, float]:
    """The site needs a split on a test's first day, before any day of it has been run."""
    from liftline.multivariate.patterns import Patterns

    patterns = Patterns(experiment)
    space = patterns.offered(0)
    if not space.is_listed:
        return {experiment.any_pattern: 1.0}
    split = space.declared or space.listing()
    return dict(sorted(zip(patterns.names(split.patterns), split.shares.tolist(), strict=True)))


def _split(experiment: Experiment, day: date, shares: dict[str, float]) -> Document:
    if outcome := experiment.outcome_by(day):
        return {"shares": {outcome.variant: 1.0}, "everyone": True}
    split: Document = {"shares": {name: float(f"{share:.9g}") for name, share in shares.items()}}
    if experiment.any_pattern in shares and not experiment.declares(experiment.any_pattern):
        first_days = experiment.traffic.first_days(experiment.factors)
        factors = [
            {
                "name": factor,
                "levels": [
                    n for at, n in enumerate(levels) if first_days.get((number, at), day) <= day
                ],
            }
            for number, (factor, levels) in enumerate(experiment.factors.items())
        ]
        forbidden = list(experiment.traffic.forbidden)
        split |= {"any": experiment.any_pattern, "factors": factors, "forbidden": forbidden}
    return split


def _publish(root: Path, name: str, day: date, split: Document) -> None:
    """The store has a copy, so a file that is deleted, damaged or rolled back is restored."""
    paths = [folder / ALLOCATIONS_FOLDER / f"{name}.json" for folder in (root / STATE_FOLDER, root)]
    copies = [_read(path) for path in paths]
    splits = list(max((copy["splits"] for copy in copies if copy), key=len, default=[]))
    if not splits or split != {k: v for k, v in splits[-1].items() if k not in ("version", "from")}:
        splits.append({"version": len(splits) + 1, "from": str(day), **split})
    document = {"format": _FORMAT, "experiment": name, "version": len(splits), "splits": splits}
    for path, copy in zip(paths, copies, strict=True):
        if copy != document:
            with replacing(path) as draft:
                draft.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")


def _read(path: Path) -> Document | None:
    """None unless the file is one of Liftline's, and whole."""
    try:
        document = json.loads(path.read_bytes())
        whole = document["format"] == _FORMAT and all(s["shares"] for s in document["splits"])
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None
    return document if whole else None
