"""choose.js, in Node, against Python."""

import json
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from liftline.cli import app
from liftline.serving import choose
from tests.browser import browser, offline_page  # noqa: F401
from tests.simulators.factorial_site import counted_users, on, run_site

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")

IDS = [
    *(f"user-{number}" for number in range(100)),
    *("x" * length for length in range(140)),  # Every way in which SHA-256 pads a message.
    *(
        f"{name}{n}"
        for name in ("山田", "김", "é", "e\u0301", "👩‍🔬", "a\nb", " ")
        for n in range(9)
    ),
    *range(-3, 30),
    *map(float, range(9)),
    *(f"cut in an emoji {n}\ud83d" for n in range(9)),
    2**53 - 1,
]
VERSIONS = [None, 1, 2, "1", " 2 ", "01", "1.0", "0x1", "", "undefined", 0, 99]
FACTORS = {name: ["2", "1", "é", "大", "x", "y", "z"] for name in ("9", "3", "色", "d", "e")}


def node(folder, script, given=None):
    (folder / "choose.js").write_text(CliRunner().invoke(app, ["choose-js"]).stdout)
    prelude = 'const {choose} = require("./choose.js"), given = JSON.parse(fs.readFileSync(0));'
    done = subprocess.run(
        ["node", "-e", f"{prelude} console.log(JSON.stringify({script}))"],
        input=json.dumps(given),
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_agree(folder, document, versions=VERSIONS):
    cases = [(user, version) for user in IDS for version in versions]
    script = "given.cases.map((each) => Object.values(choose(given.document, ...each)))"
    expected = [list(choose(document, *case)) for case in cases]
    assert node(folder, script, {"document": document, "cases": cases}) == expected
    return {variant for variant, _ in expected}


def by_hand(*splits):
    splits = [{"version": number, **split} for number, split in enumerate(splits, 1)]
    return {"experiment": "見出し", "version": len(splits), "splits": splits}


def test_any_names_ids_and_versions(tmp_path):
    first = {"shares": {"10": 0.2, "2": 0.3, "__proto__": 0.25, "新": 0.25}}
    second = {"shares": {"10": 0.9, "2": 0.1}}
    outcome = {"shares": {"2": 1}, "everyone": True}
    assert len(assert_agree(tmp_path, by_hand(first, second))) == 4
    assert assert_agree(tmp_path, by_hand(first, outcome)) == {"2"}
    assert len(assert_agree(tmp_path, by_hand(outcome, second), [1])) == 2


@pytest.mark.parametrize(
    ("factors", "traffic", "variants"),
    [
        ({"a": list("012"), "b": list("01")}, {"policy": "thompson"}, 2),
        (FACTORS, {"forbidden": [{"9": "1", "色": "大"}], "control_floor": 0.1}, 250),
    ],
    ids=["thompson", "too many patterns to list"],
)
def test_the_files_that_a_run_writes(tmp_path, factors, traffic, variants):
    patterns = ["/".join(levels[n] for levels in factors.values()) for n in (0, 1)]
    users = counted_users(dict(zip(patterns, [(10, 100), (15, 100)], strict=True)))
    site = run_site(tmp_path, users, factors=factors, traffic=traffic)
    site.run(on(2))
    document = json.loads((tmp_path / "allocations/lp.json").read_text())
    assert len(assert_agree(tmp_path, document, [None, 1])) >= variants


def test_an_id_that_is_absent_or_has_lost_digits_is_refused(tmp_path):
    document = by_hand({"shares": dict.fromkeys("ABCDEFGH", 0.125)})
    script = """[undefined, null, NaN, 1.5, 2 ** 60, {}, 2n ** 60n].map((id) => {
        try { return choose(given, id).variant } catch (error) { return error.name }
    })"""
    assert node(tmp_path, script, document) == ["TypeError"] * 6 + [choose(document, 2**60)[0]]
    for user in (None, float("nan"), 1.5, 2.0**60, True):
        with pytest.raises(TypeError, match="exact whole number"):
            choose(document, user)


def test_it_loads_as_a_module_too(tmp_path):
    node(tmp_path, "0")
    script = 'import { choose } from "./choose.js"; console.log(choose.name)'
    command = ["node", "--input-type=module", "-e", script]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "choose\n"


def test_it_runs_in_a_browser(tmp_path, browser):  # noqa: F811
    node(tmp_path, "0")
    (tmp_path / "page.html").write_text('<script src="choose.js"></script>')
    document = by_hand({"shares": dict.fromkeys("ABC新", 0.25)})
    with offline_page(browser, tmp_path / "page.html") as page:
        script = "([file, ids]) => ids.map((id) => liftline.choose(file, id).variant)"
        assert page.evaluate(script, [document, IDS]) == [choose(document, id)[0] for id in IDS]
