import json
import signal
import subprocess
import time

import dagster as dg
import pytest

from liftline.assets.specs import key
from liftline.cli.check import check
from liftline.cli.run import summarise
from liftline.project.loading import load_project
from tests.pipeline.sites import CLICKS, busy_site, day
from tests.support import COMMAND, Site, assert_same_tables


@pytest.fixture(autouse=True)
def own_dagster_home(monkeypatch):
    monkeypatch.delenv("DAGSTER_HOME", raising=False)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    site = busy_site(tmp_path_factory.mktemp("published"), settings="timezone: Asia/Tokyo")
    site.run(day(6))
    return site


def history(site):
    return dg.DagsterInstance.from_config(str(site.root / ".liftline/dagster"))


def test_run_and_backfill_show_in_dagster_and_ignore_the_hosts_zone(tmp_path, published):
    site = busy_site(tmp_path, settings="timezone: Asia/Tokyo")
    done = site.command("run", "--day", day(6), TZ="America/Los_Angeles")
    assert (done.returncode, "ship B" in done.stdout) == (0, True), done.stderr
    assert_same_tables(site.tables(), published.tables())

    done = site.command("backfill", "--from", day(2), "--to", day(3), TZ="Pacific/Kiritimati")
    assert done.returncode == 0, done.stderr
    assert_same_tables(site.tables(), published.tables())
    with history(site) as instance:
        assert not instance.telemetry_enabled
        assert [run.is_success for run in instance.get_runs()] == [True, True]
        assert instance.get_materialized_partitions(key("decisions")) == {
            str(day(number)) for number in range(1, 7)
        }


def test_a_killed_run_is_closed_and_the_next_recovers(tmp_path, published):
    site = busy_site(tmp_path, settings="timezone: Asia/Tokyo")
    with subprocess.Popen([COMMAND, "run", "--day", str(day(6))], cwd=site.root) as process:
        while process.poll() is None and not (site.root / ".liftline/data/exposures").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
    assert site.command("run", "--day", day(6)).returncode == 0
    assert_same_tables(site.tables(), published.tables())
    with history(site) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS", "FAILURE"]


def test_a_bad_file_is_one_message_and_status_1(tmp_path):
    site = busy_site(tmp_path, days=2)
    site.write(f"clicks/{day(2)}.csv", CLICKS.replace("user_id", "uid") + "2026-03-02,u,lp,A\n")
    done = site.command("run", "--day", day(2))
    [message] = [line for line in done.stderr.splitlines() if line.startswith("error")]
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"clicks/{day(2)}.csv" in message
    assert "user_id" in message
    assert site.rows("select count(*) from decisions") == [(2,)]


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ("start: 2026-03-01\ntimzone: UTC", ["run"], "the nearest valid one is 'timezone'"),
        ("start: 2026-03-01", ["run", "--day", "2026-02-01"], "before the project's start"),
        ("start: 2026-03-01", ["run", "--day", "2999-01-01"], "not over yet"),
        ("start: 2026-03-01", ["run", "--day", "03/04/2026"], "not a date"),
        ("start: 2026-03-01", ["backfill", "--from", day(3), "--to", day(2)], "is after"),
        ("start: 2026-03-01", ["run", "--project", "elsewhere"], "liftline init"),
        ("start: 2026-03-01", ["show"], "`liftline run` writes it"),
        ("start: 2026-03-01", ["init"], "already exists"),
    ],
)
def test_bad_usage_is_status_2_and_writes_nothing(tmp_path, settings, arguments, words):
    site = Site(tmp_path)
    site.write("liftline.yaml", settings)
    done = site.command(*arguments)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["liftline.yaml"]


@pytest.mark.parametrize(
    ("column", "mapping", "warns"),
    [("Row Type", "", True), ("Row Type", "event: row_type", False), ("status", "", False)],
)
def test_check_finds_an_event_column_that_is_not_mapped(tmp_path, capsys, column, mapping, warns):
    site = Site(tmp_path)
    rows = "2026-03-01 10:00,u,9,Purchase\n2026-03-01 11:00,u,9,Refund\n"
    site.write("orders.csv", f"timestamp,user_id,revenue,{column}\n{rows}")
    source = f"{{path: orders.csv, columns: {{{mapping}}}}}"
    site.write("liftline.yaml", f"start: 2026-03-01\nsources: {{conversions: {source}}}")
    check(project=tmp_path)
    assert ("count as sales" in capsys.readouterr().err) == warns


def test_check_takes_a_negative_amount_for_a_refund(tmp_path, capsys):
    site = Site(tmp_path)
    rows = "2026-03-01 10:00,u,9,Purchase\n2026-03-01 11:00,u,-9,Refund\n"
    site.write("orders.csv", f"timestamp,user_id,revenue,what\n{rows}")
    site.write("liftline.yaml", "start: 2026-03-01\nsources: {conversions: {path: orders.csv}}")
    check(project=tmp_path)
    assert "count as sales" not in capsys.readouterr().err


def test_a_new_project_and_its_examples_are_valid(tmp_path):
    site = Site(tmp_path)
    assert site.command("init").returncode == 0
    checked = site.command("check")
    assert (checked.returncode, "no clicks yet" in checked.stdout) == (0, True)
    examples = list(tmp_path.glob("*/*.example"))
    for example in examples:
        example.rename(example.with_suffix(""))
    project = load_project(tmp_path)
    assert (project.problems, sum(map(len, project.subjects.values()))) == ((), 3)


@pytest.mark.parametrize(("asked", "is_said"), [(2, True), (6, False)])
def test_a_run_says_if_its_results_are_of_a_later_day_than_asked(published, capsys, asked, is_said):
    summarise(published.root, day(asked))
    assert (f"liftline show --day {day(asked)}" in capsys.readouterr().out) == is_said


def test_show_prints_decisions_a_subject_or_a_table(published):
    def shown(*arguments):
        return json.loads(published.command("show", *arguments, "--format", "json").stdout)

    assert [(row["subject"], row["decision"]) for row in shown()] == [("lp", "ship")]
    assert [row["decision"] for row in shown("--day", day(2))] == ["continue"]
    assert {(row["metric"], row["variant"]) for row in shown("lp")} == {
        (metric, variant) for metric in ("conversion", "revenue") for variant in "AB"
    }
    assert len(shown("ingest_log")) == 12
    assert "the nearest is 'lp'" in published.command("show", "lq").stderr


def test_sql_reads_only_and_keeps_text_out_of_formulas(published):
    done = published.command("sql", "select '=1+1' as a, -1 as b, '-2' as c", "--format", "csv")
    assert done.stdout == "a,b,c\n'=1+1,-1,-2\n"
    done = published.command("sql", "drop table decisions")
    assert (done.returncode, "read-only" in done.stderr) == (2, True)
