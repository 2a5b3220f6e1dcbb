"""Projects whose logs are tables."""

import pandas as pd
import yaml

from liftline.engine.run import open_engine
from liftline.engine.stages.logs import LOG_FILES
from liftline.project.loading import load_project
from tests.pipeline.sites import START, daily_logs, day
from tests.support import Site

WAREHOUSE = "${WAREHOUSE_URL}"


def log(kind, days=6, users=60):
    files = daily_logs(days, users=users)
    rows = pd.concat([rows for path, rows in files.items() if path.startswith(kind)])
    rows = rows.astype({"timestamp": "datetime64[us]"}).reset_index(drop=True)
    return rows.assign(updated_at=rows["timestamp"])


def query(text, **options):
    return {"connection": WAREHOUSE, "query": text, **options}


def table_site(root, sources, experiment="", **settings):
    site = Site(root)
    site.write("liftline.yaml", yaml.safe_dump({"start": START, "sources": sources, **settings}))
    rules = f"start: {START}\nwindow_days: 3\nvariants: [A, B]\n{experiment}"
    site.write("experiments/lp.yaml", rules)
    return site


class Reading:
    """The logs as a run through that day reads them, without the cost of its results."""

    def __init__(self, site, number, kind="clicks", reprocess=None):
        with open_engine(load_project(site.root), day(number), reprocess) as engine:
            engine.run(LOG_FILES)
            cleaned, state = engine.logs[kind], engine.workspace.manifest.sources[kind]
            self.versions = cleaned.versions
            self.absent = cleaned.gaps.absent
            self.rows = engine.workspace.db.sql(cleaned.select_for_analysts()).order("all").df()
            self.problems = [problem.message for problem in engine.problems]
            self.gone = sorted(file.name for file in state.files.values() if file.gone)
            self.rejected = sum(log.rows_rejected for log in cleaned.logs)

    def changed_since(self, earlier):
        days = {day for day, _ in self.versions.items() ^ earlier.versions.items()}
        return sorted((each - START).days + 1 for each in days)
