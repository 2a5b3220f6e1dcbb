import numpy as np

from tests.simulators.units import accounts


def write_logs(site):
    draw = accounts(np.random.default_rng(0), 120, users=6000, lift=0.8, days=14)
    clicks, conversions = draw.logs("onboarding", "2026-03-01")
    site.write("clicks.csv", clicks)
    site.write("conversions.csv", conversions)


def check(site):
    file = site.root / "experiments/onboarding.yaml"
    file.write_text(file.read_text().replace("unit: account_id", ""))
    site.run("2026-03-02")
    assert set(site.sql("from decisions")["decision"]) == {"invalid"}
    assert site.sql("from decisions")["reason"].str.contains("unit: account_id").all()
