from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg

from liftline.assets.specs import key
from liftline.pipelines.definitions import JOB, definitions
from tests.dagster_layer.runs import execute, failed_checks, sensor_requests
from tests.pipeline.sites import CLICKS, CONVERSIONS, busy_site, day, empty_site


def test_refs_are_lineage_and_every_asset_is_described(tmp_path):
    site = empty_site(tmp_path)
    site.write("models/mine.sql", "from {{ ref('comparisons') }}")
    graph = definitions(site.root).resolve_asset_graph()
    assert graph.get(key("paired_conversions")).parent_keys == set(
        map(key, ["screened_exposures", "user_links", "conversions", "settings"])
    )
    assert graph.get(key("mine")).parent_keys == {key("estimates")}
    assert graph.get(key("estimates")).parent_keys == set(
        map(key, ["cohorts", "converter_events", "cohort_sums", "rollouts", "settings"])
    )
    assert all(node.description for node in graph.asset_nodes)
    lineage = graph.get(key("exposures")).metadata["dagster/column_lineage"]
    assert [dep.asset_key for dep in lineage.deps_by_column["user_id"]] == [key("clicks")]


def test_it_merges_with_a_teams_own_definitions(tmp_path):
    @dg.asset(deps=[key("warehouse")])
    def clicks():
        pass

    merged = dg.Definitions.merge(dg.Definitions([clicks]), definitions(empty_site(tmp_path).root))
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_asset_graph().get(clicks.key).parent_keys == {key("warehouse")}


def test_the_schedule_runs_yesterday_in_the_projects_zone(tmp_path):
    defs = definitions(empty_site(tmp_path, settings="timezone: Asia/Tokyo\nrun_at: 6:30").root)
    schedule = defs.resolve_schedule_def("liftline_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 6 * * *", "Asia/Tokyo")
    context = dg.build_schedule_context(
        scheduled_execution_time=datetime(2026, 3, 5, 6, 30, tzinfo=ZoneInfo("Asia/Tokyo")),
        repository_def=defs.get_repository_def(),
    )
    assert [run.partition_key for run in schedule.evaluate_tick(context).run_requests] == [
        "2026-03-04"
    ]


def test_the_sensor_asks_for_a_run_only_after_a_change(tmp_path, instance):
    site = busy_site(tmp_path, days=2)
    defs = definitions(site.root)

    def requested():
        return [run.partition_key for run in sensor_requests(defs, instance)]

    assert requested() == []
    for path, text in [
        (f"conversions/{day(1)}.csv", CONVERSIONS),
        ("experiments/new.yaml", "a broken file"),
        ("models/new.sql", "select 1"),
    ]:
        site.run(day(2))
        assert requested() == []
        site.write(path, text)
        assert requested() == [str(day(2))]


def test_a_broken_file_is_red_with_its_line_until_mended(tmp_path, instance):
    site = busy_site(tmp_path, days=3)
    name = f"clicks/{day(3)}.csv"
    original = (site.root / name).read_bytes()
    site.write(name, CLICKS + "soon,u,lp,A\n")
    result = execute(site, instance, 1, 3)
    failed = failed_checks(result)
    assert failed.keys() == {
        ("log_files", "files_are_readable"),
        ("health_checks", "missing_day"),
        ("warehouse", "everything_is_current"),
    }
    assert name in failed["log_files", "files_are_readable"]
    assert "line 2" in failed["log_files", "files_are_readable"]
    rows = {
        event.partition: event.metadata["dagster/partition_row_count"].value
        for event in result.asset_materializations_for_node("liftline")
        if event.asset_key == key("conversions")
    }
    assert rows == dict(site.rows("select day::varchar, count(*) from conversions group by day"))

    site.write(name, original)
    assert failed_checks(execute(site, instance, 3, 3)) == {}


def test_a_selection_alone_still_publishes_a_whole_result(tmp_path, instance):
    site = busy_site(tmp_path, days=2)
    execute(site, instance, 2, 2, asset_selection=[key("decisions"), key("warehouse")])
    assert site.rows("select count(*) from user_reconciliation") == [(2,)]


def test_models_with_bad_refs_fail_alone(tmp_path, instance):
    site = busy_site(tmp_path, days=1)
    refs = {"own": "own", "hen": "egg", "egg": "hen", "late": "warehouse", "odd": "my table"}
    for name, ref in (refs | {"sound": "clicks", "built_on": "sound"}).items():
        site.write(f"models/{name}.sql", f"from {{{{ ref('{ref}') }}}}")
    graph = definitions(site.root).resolve_asset_graph()
    assert graph.get(key("built_on")).parent_keys == {key("sound")}
    failed = failed_checks(execute(site, instance, 1, 1))
    assert {asset for asset, check in failed if check == "model_builds"} == refs.keys()
    assert site.rows("select count(*) from built_on") == [(200,)]


def test_the_sensor_has_a_new_key_when_a_setting_goes_back_and_forth(tmp_path, instance):
    site = busy_site(tmp_path, days=1)
    defs, keys = definitions(site.root), set()
    for setting in ("prior: {alpha: 2, beta: 9}", "", "prior: {alpha: 2, beta: 9}"):
        site.run(day(1))
        empty_site(site.root, promised=True, experiment=setting)
        keys.update(run.run_key for run in sensor_requests(defs, instance))
    assert len(keys) == 3


def test_models_may_change_their_refs_while_the_definitions_are_loaded(tmp_path, instance):
    site = busy_site(tmp_path, days=1)

    def write(**refs):
        for name, ref in refs.items():
            site.write(f"models/{name}.sql", f"from {{{{ ref({ref}) }}}}")

    write(broken="'decisions'", hen="'egg'", egg="'clicks'", gone="'clicks'")
    defs = definitions(site.root)
    write(broken="decisions", hen="'clicks'", egg="'hen'")
    (site.root / "models/gone.sql").unlink()
    job = defs.resolve_job_def(JOB)
    result = job.execute_in_process(None, instance, str(day(1)))
    assert {asset for asset, _ in failed_checks(result)} == {"broken", "warehouse"}

    # The sensor tries once for the two that were never built, and not for ever.
    [request] = sensor_requests(defs, instance)
    instance.create_run_for_job(job, tags=request.tags, status=dg.DagsterRunStatus.SUCCESS)
    assert sensor_requests(defs, instance) == []


def test_a_check_runs_without_a_day_as_the_ui_launches_it(tmp_path, instance):
    site = busy_site(tmp_path, days=2)
    site.run(day(2))
    job = (
        definitions(site.root)
        .resolve_job_def(JOB)
        .get_subset(
            asset_selection=set(),
            asset_check_selection={dg.AssetCheckKey(key("health_checks"), "sample_ratio")},
        )
    )
    [check] = job.execute_in_process(instance=instance).get_asset_check_evaluations()
    assert check.passed
    assert instance.get_latest_materialization_event(
        key("clicks")
    ).asset_materialization.partition == str(day(2))
