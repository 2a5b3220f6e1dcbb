import os

import pytest

from tests.databases.servers import DuckDB, PostgreSQL, SQLite, postgresql_programs


@pytest.fixture(scope="session")
def server():
    if not postgresql_programs() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    with PostgreSQL.running() as running:
        yield running


@pytest.fixture
def postgresql(server, monkeypatch):
    """An empty one, which WAREHOUSE_URL names."""
    schemas = "drop schema if exists public, liftline cascade"
    server.execute("set client_min_messages = error", schemas, "create schema public")
    monkeypatch.setenv("WAREHOUSE_URL", server.url)
    return server


@pytest.fixture(params=["postgresql", "duckdb", "sqlite"])
def database(request, tmp_path, monkeypatch):
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")
    made = {"duckdb": DuckDB, "sqlite": SQLite}[request.param](tmp_path)
    monkeypatch.setenv("WAREHOUSE_URL", made.url)
    return made
