from tests.pipeline.sites import daily_logs


def write_logs(site):
    for path, rows in daily_logs(6, users=60).items():
        site.write(path, rows)
