"""What Dagster shows equals what the warehouse holds."""

from collections import Counter

import pytest

from liftline.assets.specs import key
from liftline.experiments.decision import analysis as decisions
from liftline.pipelines.definitions import definitions
from tests.dagster_layer.runs import execute, failed_checks, latest_metadata, shown_by_day
from tests.pipeline.sites import busy_site, daily_logs, day, empty_site

ROWS = "dagster/partition_row_count"


def assert_days_agree(site, instance):
    [(through,)] = site.rows("select through::varchar from warehouse_info")
    for name, figure, query in [
        ("conversions", ROWS, "select day::varchar, count(*) from conversions group by all"),
        ("estimates", ROWS, "select as_of::varchar, count(*) from variant_estimates group by all"),
        ("decisions", "ship", "select as_of::varchar, (decision = 'ship')::int from decisions"),
    ]:
        shown = {day: n for day, n in shown_by_day(instance, name, figure).items() if n}
        assert shown == {day: n for day, n in site.rows(query) if n and day <= through}, name


def test_a_first_run_marks_every_day_and_the_next_only_its_own(tmp_path, instance):
    site = busy_site(tmp_path, days=21)
    execute(site, instance, 20, 20)
    assets = definitions(site.root).resolve_asset_graph().get_all_asset_keys()
    for asset in assets:
        assert instance.get_materialized_partitions(asset) == {str(day(n + 1)) for n in range(20)}
    events = execute(site, instance, 21, 21).get_asset_materialization_events()
    recorded = Counter(event.asset_key for event in events if event.partition == str(day(21)))
    assert recorded == dict.fromkeys(assets, 1)
    assert {event.partition for event in events} == {str(day(21))}


def test_late_files_settings_and_failures_restate_the_days_shown(tmp_path, instance, monkeypatch):
    site, late = busy_site(tmp_path, days=9), f"conversions/{day(2)}.csv"
    (site.root / late).unlink()
    execute(site, instance, 8, 8)
    assert shown_by_day(instance, "conversions", ROWS)[str(day(2))] == 0

    site.write(late, daily_logs(9)[late])
    site.run(day(8))  # Dagster hears nothing of this run.
    execute(site, instance, 8, 8)
    assert_days_agree(site, instance)
    assert any(shown_by_day(instance, "decisions", "ship").values())

    empty_site(site.root, promised=True, experiment="decision: {min_users: 100000}")
    execute(site, instance, 8, 8)
    assert not any(shown_by_day(instance, "decisions", "ship").values())

    monkeypatch.setattr(decisions, "experiment_data", None)
    execute(site, instance, 9, 9)
    assert_days_agree(site, instance)
    assert shown_by_day(instance, "estimates", ROWS)[str(day(9))] == 0


def test_a_selection_records_all_that_it_had_to_build_and_no_more(tmp_path, instance):
    site = busy_site(tmp_path, days=1)
    result = execute(site, instance, 1, 1, asset_selection=[key("estimates")])
    built = {event.asset_key.path[-1] for event in result.get_asset_materialization_events()}
    assert built >= {"log_files", "clicks", "exposures", "cohorts", "estimates"}
    assert not built & {"lag_weights", "spend", "decisions", "warehouse"}
    assert not (site.root / ".liftline/data/lag_weights").exists()


def test_a_backfill_reports_each_asset_while_it_is_still_running(tmp_path, instance, monkeypatch):
    site, seen = busy_site(tmp_path, days=10), {}
    load = decisions.experiment_data

    def look_then_load(*arguments):
        for name in ("clicks", "exposures", "warehouse"):
            seen[name] = len(instance.get_materialized_partitions(key(name)))
        return load(*arguments)

    monkeypatch.setattr(decisions, "experiment_data", look_then_load)
    execute(site, instance, 1, 10)
    assert seen == {"clicks": 10, "exposures": 10, "warehouse": 0}


@pytest.fixture(scope="module")
def with_models(tmp_path_factory):
    site = empty_site(tmp_path_factory.mktemp("with_models"))
    for path, rows in daily_logs(2).items():
        mail = rows["user_id"].str.replace("user-", "private") + "@example.com"
        site.write(path, rows.assign(page="/account/" + rows["user_id"], mail=mail, device="phone"))
    site.write(
        "models/nested.sql",
        "select [user_id], '<' || mail || '>' as link from {{ ref('clicks') }}",
    )
    site.write("models/mine.sql", "select user_id as who, device from {{ ref('clicks') }}")
    site.write("models/unquoted.sql", "from {{ ref(clicks) }}")
    site.write("models/tested.sql", "select 1 as n union all select 1")
    site.write(
        "models/tested.yaml",
        "tests: {once: {unique: [n]}, large: {holds: n > 5}, positive: {holds: n > 0}}",
    )
    return site


def test_tables_show_a_preview_a_count_and_every_column_but_no_person(with_models, instance):
    execute(with_models, instance, 2, 2)
    for name in ("decisions", "clicks", "mine", "nested"):
        shown, rows = latest_metadata(instance, name), with_models.sql(f"from {name}")
        assert shown["dagster/row_count"] == len(rows)
        assert [column.name for column in shown["dagster/column_schema"].columns] == list(rows)
        assert set(shown["preview"].records[0].data) == set(rows)
        assert "user-" not in repr(shown)
        assert "private" not in repr(shown)
    for name in ("clicks", "mine"):
        assert latest_metadata(instance, name)["preview"].records[0].data["device"] == "phone"


def test_a_broken_model_fails_alone_with_each_of_its_failing_tests(with_models, instance):
    failed = failed_checks(execute(with_models, instance, 2, 2))
    assert {check for asset, check in failed if asset == "tested"} == {
        "model_builds",
        "once",
        "large",
    }
    assert "models/unquoted.sql" in failed["unquoted", "model_builds"]
    assert "in quotes" in failed["unquoted", "model_builds"]
    assert not instance.get_materialized_partitions(key("tested"))
    done = with_models.command("check")
    assert (done.returncode, "models/unquoted.sql" in done.stderr) == (1, True)
