import pytest

from tests.support import Site

CLICKS = "timestamp,user_id,experiment,variant\n2026-03-01T23:30:00Z,007,lp,A\n"


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.write(
        "liftline.yaml",
        """
        start: 2026-03-01
        timezone: Asia/Tokyo
        sources:
          clicks: {path: 'logs/{date}.csv'}
        """,
    )
    site.write("logs/2026-03-02.csv", CLICKS)
    site.write("experiments/lp.yaml", "start: 2026-03-01\ncontrol: A\nvariants: [A, B]\n")
    return site


def test_check_shows_the_rows_as_read_and_writes_nothing(site):
    before = set(site.root.rglob("*"))
    done = site.command("check")
    assert (done.returncode, set(site.root.rglob("*"))) == (0, before)
    for text in ("1 kept", "2026-03-02 08:30:00", "007", "lp / A: 1", "no file for 2026-03-01"):
        assert text in done.stdout


def test_check_lists_every_broken_file_and_subject(site):
    site.write("logs/2026-03-01.csv", CLICKS + "so\x1b[2Jon,u,lp,A\n")
    site.write("experiments/typo.yaml", "strat: 2026-03-01\n")
    site.write("experiments/odd.yaml", "start: 2026-03-01\nvariants: [A, B]\nsecondary: [joy]\n")
    site.write(
        "studies/s.yaml",
        "kind: table\npath: units.csv\ntreatment: t\noutcome: y\ncovariates: [x]\n",
    )
    site.write("units.csv", "t,y,x\n1,many,2\n")
    done = site.command("check")
    assert done.returncode == 1
    for text in ("2026-03-01.csv, line 3", "typo.yaml", "joy", "units.csv, line 2"):
        assert text in done.stderr
    assert "so\ufffd[2Jon" in done.stderr


def test_check_stops_at_bad_project_settings(site):
    site.write("liftline.yaml", "start: 2026-03-01\nsources: {clicks: {paht: a.csv}}\n")
    done = site.command("check")
    assert done.returncode == 2
    assert "'path'" in done.stderr


def test_check_foresees_the_runs_duplicates_and_refusals_and_shows_what_it_saw(site):
    site.run("2026-03-02")
    site.write("logs/2026-03-01.csv", "timestamp,user_id,experiment\n2026-03-01,u,lp\n")
    site.write("logs/2026-03-03.csv", CLICKS + "2026-03-03 10:00,u,other,phone\n")
    site.write("experiments/other.yaml", "start: 2026-03-01\nvariants: [A, B]\nsegments: devise")
    stored = {path: path.read_bytes() for path in site.root.rglob("*") if path.is_file()}
    done = site.command("check")
    assert done.returncode == 1
    assert "2 kept, 1 duplicates" in done.stdout
    for text in ("2026-03-01.csv: no column 'variant'", "have 'phone' (1)", "segments: 'devise'"):
        assert text in done.stderr
    assert {path: path.read_bytes() for path in site.root.rglob("*") if path.is_file()} == stored
