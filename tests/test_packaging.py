import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
FOLDERS = {"src/liftline": "liftline"} | {
    name: f"liftline/{name}" for name in ("assets", "dbt_like_sql", "pipelines", "resources")
}


def test_the_wheel_holds_every_source_file_under_one_package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", ".*")
    expected = set()
    for folder, installed in FOLDERS.items():
        copy = shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignored)
        files = [path for path in copy.rglob("*") if path.is_file()]
        expected |= {f"{installed}/{path.relative_to(copy)}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_checkouts_workspace_is_the_one_that_the_ui_is_tested_with():
    top, packaged = (ROOT / folder / "workspace.yaml" for folder in (".", "pipelines"))
    assert yaml.safe_load(top.read_text()) == yaml.safe_load(packaged.read_text())
