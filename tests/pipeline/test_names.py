import os
import sys

import pytest

from tests.pipeline.sites import CLICKS, START, day, empty_site


def test_factors_and_segments_match_headers_whatever_their_case_and_spacing(tmp_path):
    site = empty_site(tmp_path)
    factors = "{hero_image: [a, b], cta: [x, y]}"
    site.write("experiments/lp.yaml", f"start: {START}\nfactors: {factors}\nsegments: [ad_group]")
    for user, header in (("u", "Hero Image,CTA,Ad-Group"), ("v", "hero_image,cta,ad_group")):
        rows = f"timestamp,user_id,experiment,{header}\n{START},{user},lp,b,y,shoes\n"
        site.write(f"clicks/{user}.csv", rows)
    assert site.run(day(1)).problems == ()
    assert site.rows("select users_analysed from user_reconciliation") == [(2,)]
    assert site.rows("select distinct ad_group from clicks") == [("shoes",)]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name.")
def test_a_file_whose_name_is_not_utf8_is_read(tmp_path):
    site = empty_site(tmp_path)
    site.write(os.fsdecode("clicks/日.csv".encode("cp932")), f"{CLICKS}{START},u,lp,A\n")
    assert site.run(day(1)).problems == ()
    assert site.rows("select file, rows_kept from ingest_log") == [(r"clicks/\x93\xfa.csv", 1)]


def test_a_study_whose_path_looks_like_a_pattern_fails_alone(tmp_path):
    site = empty_site(tmp_path)
    study = f"kind: series\npath: 'sales{{date:%Y}}.csv'\ndate: d\noutcome: y\nstart: {START}"
    site.write("studies/sales.yaml", study)
    [problem] = site.run(day(1)).problems
    assert "no such file" in problem.message
