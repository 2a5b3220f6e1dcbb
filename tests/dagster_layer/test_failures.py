"""Runs that fail, are cancelled or are killed, and runs inside a team's own definitions."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace

import dagster as dg
import duckdb
import pytest

from liftline.assets.recorder import Recorder
from liftline.assets.specs import key
from liftline.common.errors import LiftlineError
from liftline.engine import catalog
from liftline.engine.models.building import Builder
from liftline.engine.results import observations
from liftline.engine.results.inputs import AnalysisInputs, SubjectInputs
from liftline.engine.run import open_engine
from liftline.experiments import tables
from liftline.pipelines.definitions import JOB, definitions
from liftline.pipelines.launch import run_through
from liftline.project.loading import load_project
from liftline.resources.instance import open_instance
from liftline.resources.notifier import Notifier
from liftline.store.locks import is_busy
from tests.dagster_layer.runs import execute, sensor_requests
from tests.pipeline.sites import CONVERSIONS, busy_site, day
from tests.support import COMMAND


@pytest.fixture
def alerts(monkeypatch):
    sent = []
    monkeypatch.setattr(
        Notifier, "announce_failure", lambda _, run_id, asset=None: sent.append(asset or run_id)
    )
    return sent


def failure_of(result):
    [failure] = result.get_step_failure_events()
    return failure.step_failure_data.user_failure_data


def test_running_out_of_memory_names_the_table_that_was_read(
    tmp_path, instance, monkeypatch, alerts
):
    def too_large(rows):
        if "revenue" in rows.column_names:
            raise duckdb.OutOfMemoryException("Out of Memory\n\nSET threads=X")
        return split(rows)

    split = observations.split_by_first_column
    monkeypatch.setattr(observations, "split_by_first_column", too_large)
    site = busy_site(tmp_path, days=1)
    failure = failure_of(execute(site, instance, 1, 1, raise_on_error=False))
    assert failure.description == (
        "converter_events failed: Out of Memory. Raise compute.memory_limit in liftline.yaml."
    )
    assert failure.metadata["asset"].value == key("converter_events")
    assert alerts == ["converter_events"]
    with pytest.raises(LiftlineError) as from_python:
        site.run(day(1))
    assert str(from_python.value) == failure.description


def test_a_passing_fault_is_retried_and_finished_work_is_kept(tmp_path, instance, monkeypatch):
    built, build = Counter(), Builder.build

    def flaky(builder, days):
        name = builder.stored.model.name
        if name == "user_records" and not built["faults"]:
            built["faults"] += 1
            raise RuntimeError
        built[name] += len(done := build(builder, days))
        return done

    monkeypatch.setattr(Builder, "build", flaky)
    assert execute(busy_site(tmp_path, days=1), instance, 1, 1).success
    assert (built["faults"], built["exposures"], built["user_records"]) == (1, 1, 1)


def teams_job():
    @dg.asset(deps=[key("warehouse")])
    def dashboard():
        pass

    job = dg.define_asset_job("everything", executor_def=dg.multiprocess_executor)
    theirs = dg.Definitions([dashboard], jobs=[job])
    ours = definitions(os.environ["LIFTLINE_PROJECT"])
    return dg.Definitions.merge(theirs, ours).resolve_job_def("everything")


def test_in_a_teams_job_the_work_runs_once_and_a_failure_alerts(tmp_path, monkeypatch, alerts):
    site = busy_site(tmp_path, days=1)
    monkeypatch.setenv("LIFTLINE_PROJECT", str(site.root))
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    with open_instance(site.root) as instance:
        tags = {"dagster/partition": str(day(1))}
        with dg.execute_job(dg.reconstructable(teams_job), instance, tags=tags) as result:
            assert [e.step_key for e in result.get_step_success_events()] == [
                "liftline",
                "dashboard",
            ]
            recorded = Counter(e.asset_key for e in result.get_asset_materialization_events())
        assert set(recorded.values()) == {1}

        job = teams_job()
        site.write("liftline.yaml", "broken")
        failed = job.execute_in_process(None, instance, str(day(1)), raise_on_error=False)
    assert alerts == [failed.run_id]


def test_an_analysis_cannot_read_what_it_has_not_declared(tmp_path):
    project = load_project(busy_site(tmp_path, days=1).root)
    [estimates], [subject] = catalog.writers("comparisons"), project.experiments
    with open_engine(project, day(1)) as engine:
        engine.run("decisions")
        common = AnalysisInputs(engine.runner.inputs, replace(estimates, reads=()), [subject])
        inputs = SubjectInputs(common, subject, [day(1)])
        for read in (inputs.observations, lambda: inputs.result(tables.DECISIONS)):
            with pytest.raises(LookupError, match="does not declare"):
                read()
        with pytest.raises(duckdb.CatalogException):
            inputs.db.execute("from clicks")


def test_the_sensor_tries_again_after_a_cancel_and_gives_up_after_failures(tmp_path, instance):
    site = busy_site(tmp_path, days=1)
    site.run(day(1))
    site.write(f"conversions/{day(1)}.csv", CONVERSIONS)
    defs, keys = definitions(site.root), set()
    cancel, fail = instance.report_run_canceled, instance.report_run_failed
    for end in (cancel, cancel, cancel, fail, fail, fail):
        [request] = sensor_requests(defs, instance)
        keys.add(request.run_key)
        run = instance.create_run_for_job(defs.resolve_job_def(JOB), tags=request.tags)
        assert sensor_requests(defs, instance) == []
        end(run)
    assert len(keys) == 6
    assert sensor_requests(defs, instance) == []


def test_the_sensor_finishes_a_run_that_stopped_before_the_reports(tmp_path, instance):
    site = busy_site(tmp_path, days=1)
    with open_engine(load_project(site.root), day(1)) as engine:
        engine.run("warehouse")
    assert len(sensor_requests(definitions(site.root), instance)) == 1


def test_a_step_that_dagster_abandons_frees_the_store(tmp_path, instance, monkeypatch):
    site = busy_site(tmp_path, days=1)

    def unknown_asset(*_):
        yield dg.MaterializeResult(asset_key="unknown")

    monkeypatch.setattr(Recorder, "events", unknown_asset)
    assert not execute(site, instance, 1, 1, raise_on_error=False).success
    assert not is_busy(site.root)


def test_a_command_that_is_told_to_stop_says_so_and_alerts(tmp_path, monkeypatch, alerts):
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    monkeypatch.setattr(Builder, "build", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(LiftlineError, match="was interrupted"):
        run_through(busy_site(tmp_path, days=1).root, day(1))
    assert len(alerts) == 1


WORKER = """
import sys, time
from pathlib import Path
from liftline.engine.stages.publishing import WarehouseStage
from liftline.pipelines.definitions import JOB, definitions
from liftline.resources.instance import open_instance

WarehouseStage.run = lambda *_: (Path("stuck").touch(), time.sleep(600))
definitions().resolve_job_def(JOB).execute_in_process(None, open_instance(Path()), sys.argv[1])
"""


@pytest.mark.parametrize("finder", ["sensor", "next run"])
def test_a_killed_run_is_failed_and_frees_its_pool(tmp_path, monkeypatch, alerts, finder):
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    site = busy_site(tmp_path, days=1)
    site.write(
        ".liftline/dagster/dagster.yaml",
        "telemetry: {enabled: false}\nconcurrency: {pools: {default_limit: 1}}",
    )
    command = [sys.executable, "-c", WORKER, str(day(1))]
    with subprocess.Popen(command, cwd=site.root, stderr=subprocess.DEVNULL) as worker:
        while worker.poll() is None and not (site.root / "stuck").exists():
            time.sleep(0.05)
        with open_instance(site.root) as instance:
            sensor_requests(definitions(site.root), instance)
            [run] = instance.get_runs()
            assert not run.is_finished
        worker.send_signal(signal.SIGKILL)
    with open_instance(site.root) as instance:
        if finder == "sensor":
            assert len(sensor_requests(definitions(site.root), instance)) == 1
            assert alerts == [run.run_id]
        else:
            subprocess.run(
                [COMMAND, "run", "--day", str(day(1))], cwd=site.root, timeout=300, check=True
            )
        assert instance.get_run_by_id(run.run_id).is_failure
        slots = instance.event_log_storage.get_concurrency_info("liftline")
        assert (slots.slot_count, slots.active_slot_count) == (1, 0)
