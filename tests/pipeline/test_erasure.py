import numpy as np
import pandas as pd

from liftline.common.days import Period
from liftline.engine.erase import erase
from liftline.project.loading import load_project
from tests.pipeline.routes import computed, stored_files
from tests.pipeline.sites import CLICKS, busy_site, day, empty_site

LOGINS = "timestamp,anonymous_id,user_id\n"


def test_an_erased_user_is_gone_from_every_file_for_good(tmp_path):
    site = empty_site(tmp_path)
    header = "timestamp,anonymous_id,user_id,experiment,variant\n"
    clicks = header + "2026-03-01 09:00,her-phone,,lp,A\n2026-03-01 09:00,,other,lp,A\n"
    site.write("clicks/1.csv", clicks)
    site.write("conversions/1.csv", "timestamp,anonymous_id,user_id\n2026-03-02,her-phone,her-id\n")
    twins = "".join(f"2026-03-02 10:00,{one},7,9.5\n" for one in ("her-id", "her-browser"))
    site.write("conversions/2.csv", f"timestamp,user_id,conversion_id,revenue\n{twins}")
    site.run(day(2))
    assert erase(load_project(site.root), ["her-id"]) == 4

    site.write("clicks/2.csv", clicks.replace("03-01", "03-03") + "2026-03-03 09:00,,her-id,lp,B\n")
    computed(site, day(3), Period(day(1), day(3)))
    assert site.rows("select distinct users_in_log from user_reconciliation") == [(1,)]
    for path in stored_files(site):
        assert "her-" not in repr(site.rows(f"from '{path}'"))
    assert "her-" not in (site.root / ".liftline/manifest.json").read_text()


def test_an_id_that_stands_only_in_a_rejected_row_is_erased(tmp_path):
    site = empty_site(tmp_path)
    good = "2026-03-01 09:00,other,lp,A\n" * 200
    site.write("clicks/1.csv", f"{CLICKS}{good}her-id,2026-03-01 09:00,lp,A\n")
    site.run(day(1))
    erase(load_project(site.root), ["her-id"])
    assert site.rows("select reason from rejected_rows") == [("a value of an erased user",)]


def test_neither_a_broken_model_nor_a_refusal_keeps_an_erased_id(tmp_path):
    site = empty_site(tmp_path)
    site.write("clicks/1.csv", f"{CLICKS}2026-03-01,her-id,lp,A\n2026-03-01,other,lp,A\n")
    site.write("models/people.sql", "select user_id as person from {{ ref('clicks') }}")
    site.run(day(1))
    site.write("models/people.sql", "broken")
    site.write("clicks/2.csv", f"{CLICKS}her-id,2026-03-01,lp,A\n")
    erase(load_project(site.root), ["her-id"])
    holders = [p for p in tmp_path.rglob("*.*") if p.is_file() and b"her-id" in p.read_bytes()]
    assert sorted(path.name for path in holders) == ["1.csv", "2.csv"]


def test_a_device_that_a_later_file_links_goes_too_unless_another_had_it_first(tmp_path):
    site = empty_site(tmp_path)
    visitors = "".join(f"2026-03-01 09:00,{one},lp,A,\n" for one in ("her-phone", "his-tablet"))
    visitors += "2026-03-01 08:00,her-cookie,lp,A,\n"
    header = CLICKS.replace("\n", ",invited_by\n")
    site.write("clicks/1.csv", f"{header}{visitors}2026-03-01 09:00,friend,lp,A,her-id\n")
    site.write("conversions/1.csv", f"{LOGINS}2026-03-01 10:00,his-tablet,his-id\n")
    site.run(day(1))
    erase(load_project(site.root), ["her-id"])
    logins = "2026-03-02,her-phone,her-id\n2026-03-02,his-tablet,her-id\n"
    logins += "2026-03-02,her-cookie,her-phone\n"
    site.write("conversions/2.csv", LOGINS + logins)
    site.run(day(2))
    assert site.rows("select user_id from clicks order by all") == [("friend",), ("his-tablet",)]
    for erased in ("her-id", "her-phone", "her-cookie"):
        assert site.holders(erased) == ["clicks/1.csv", "conversions/2.csv"]


def test_studies_the_decision_log_and_cut_off_quotations_lose_the_id(tmp_path):
    site, her = busy_site(tmp_path, days=5), "Her-" + "0123456789" * 5
    random = np.random.default_rng(0)
    units = pd.DataFrame({"id": [f"u{n}" for n in range(200)], "t": np.arange(200) % 2})
    units.loc[1, "id"] = her
    site.write("units.csv", units.assign(x=random.normal(size=200), y=random.normal(size=200)))
    study = "{kind: table, path: units.csv, id: id, treatment: t, outcome: y, covariates: x}"
    site.write("studies/mailing.yaml", study)
    site.write("studies/shifted.yaml", study.replace("units", "shifted"))
    site.write("shifted.csv", f"id,t,x,y\n1,1,1,{her}\n")
    for kind, rows in {
        "clicks": f"{day(1)} 00:00:00,{her},lp,A\n",
        "conversions": "".join(f"{day(1)} 09:00:00,{her},bot-{n},900\n" for n in range(40)),
    }.items():
        site.write(f"{kind}/{day(1)}.csv", (site.root / f"{kind}/{day(1)}.csv").read_text() + rows)
    site.write(f"conversions/{day(6)}.csv", f"{day(6)},{her},1,1\n{day(6)},u,2,1\n")
    site.run(day(5))
    assert site.rows(f"select 1 from study_unit_effects where unit_id = '{her}'")
    assert site.rows(f"select 1 from health_checks where contains(detail, '{her}')")

    erase(load_project(site.root), [her])
    assert site.rows("select treated from study_verdicts") == [(99,)]
    assert all(name.endswith(".csv") and "reports" not in name for name in site.holders(her[:20]))
