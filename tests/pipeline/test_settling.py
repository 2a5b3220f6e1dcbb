from liftline.engine.erase import erase
from liftline.engine.results import stored
from liftline.engine.run import open_engine
from liftline.experiments.feature import Experiments
from liftline.project.loading import load_project
from liftline.publish import archive
from tests.pipeline.routes import from_scratch
from tests.pipeline.sites import CLICKS, CONVERSIONS, daily_logs, day, empty_site
from tests.support import assert_same_tables

SETTLES = 6 + 30 + 15


def ended_site(root):
    site = empty_site(root, experiment=f"end: {day(6)}\nchecks: {{harmed_segments: true}}")
    for path, rows in daily_logs(6).items():
        site.write(path, rows)
    return site


def set_few_apart(monkeypatch):
    monkeypatch.setattr(archive, "FEWEST_SET_ASIDE", 1)
    monkeypatch.setattr(stored, "FEWEST_SET_ASIDE", 1)


def subjects_computed(site, last_day):
    with open_engine(load_project(site.root), last_day) as engine:
        engine.run()
        return engine.stages["estimates"].summary(engine).facts["subjects_computed"]


def test_a_settled_experiment_is_not_computed_and_keeps_the_rows_it_would_have(
    tmp_path, monkeypatch
):
    site = ended_site(tmp_path)
    assert subjects_computed(site, day(SETTLES + 1)) == 1
    site.write("conversions/end.csv", f"{CONVERSIONS}{day(SETTLES + 2)} 10:00,user-1,x,5\n")
    assert subjects_computed(site, day(SETTLES + 3)) == 1, "the silence has ended"
    site.write("conversions/later.csv", f"{CONVERSIONS}{day(SETTLES + 4)} 10:00,user-2,y,5\n")
    assert subjects_computed(site, day(SETTLES + 5)) == 0
    assert site.rows("select max(as_of), count(*) from decisions") == [
        (day(SETTLES + 5), SETTLES + 5)
    ]
    monkeypatch.setattr(Experiments, "settles_on", lambda *_: day(1000))
    assert_same_tables(site.tables(), from_scratch(site, day(SETTLES + 5)))


def test_a_click_or_an_old_file_unsettles_it(tmp_path):
    site, last_day = ended_site(tmp_path), day(SETTLES + 5)
    site.run(last_day)
    click = site.write("clicks/later.csv", f"{CLICKS}{day(SETTLES + 3)} 10:00,new,lp,A\n")
    assert subjects_computed(site, last_day) == 1
    outside = f"select outside_period from user_reconciliation where as_of = '{last_day}'"
    assert site.rows(outside) == [(1,)]

    click.write_text(CLICKS)
    site.write("conversions/old.csv", f"{CONVERSIONS}{day(4)} 10:00,user-1,x,5\n")
    assert subjects_computed(site, last_day) == 1
    assert_same_tables(site.tables(), from_scratch(site, last_day))


def test_a_settled_experiment_outlasts_a_late_login_and_an_outage(tmp_path, monkeypatch):
    set_few_apart(monkeypatch)
    site, last_day = ended_site(tmp_path), day(SETTLES + 5)
    one, other = daily_logs(6)[f"clicks/{day(1)}.csv"]["user_id"][:2]
    rows = f"{day(SETTLES)},anyone,\n{day(SETTLES + 1)},anyone,\n{last_day},{one},{other}\n"
    site.write("conversions/later.csv", f"timestamp,user_id,anonymous_id\n{rows}")
    site.run(last_day)
    analysed = f"select users_analysed from user_reconciliation where as_of = '{last_day}'"
    assert site.rows("select count(distinct user_id) from user_metrics") == site.rows(analysed)

    def results():
        return {name: rows for name, rows in site.tables().items() if "as_of" in rows}

    before = results()
    (site.root / "clicks").rename(site.root / "away")
    assert site.run(day(SETTLES + 6)).problems
    assert_same_tables(results(), before)


def test_a_warehouse_that_begins_as_the_archive_has_the_rows_of_one_that_does_not(
    tmp_path, monkeypatch
):
    site = ended_site(tmp_path)
    site.write("conversions/end.csv", f"{CONVERSIONS}{day(SETTLES - 1)} 10:00,anyone,x,5\n")
    site.write("experiments/live.yaml", f"start: {day(SETTLES)}\nvariants: [A, B]\n")

    def archives_after(last_day):
        with monkeypatch.context() as patch:
            set_few_apart(patch)
            assert not site.run(last_day).problems
        return list(site.root.glob(".liftline/data/_archive/*"))

    [first] = archives_after(day(SETTLES + 1))
    [set_aside] = site.root.glob(".liftline/data/decisions-settled/*")
    assert archives_after(day(SETTLES + 3)) == [first]
    assert set_aside.exists()
    assert_same_tables(site.tables(), from_scratch(site, day(SETTLES + 3)))

    site.write("conversions/old.csv", f"{CONVERSIONS}{day(4)} 10:00,user-1,y,5\n")
    [second] = archives_after(day(SETTLES + 3))
    assert second != first
    assert_same_tables(site.tables(), from_scratch(site, day(SETTLES + 3)))

    second.unlink()
    [third] = archives_after(day(SETTLES + 4))
    erase(load_project(site.root), ["user-2"])
    assert not third.exists()
