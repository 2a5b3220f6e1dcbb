"""`liftline report`."""

from liftline.cli.options import HERE, ProjectOption


def report(project: ProjectOption = HERE) -> None:
    """Write the HTML reports and the exports again, from the last run's results."""
    from liftline.publish.site import write_reports
    from liftline.store.locks import locked
    from liftline.store.warehouse import open_warehouse

    # Refuses a folder without results before the lock writes anything there.
    open_warehouse(project).close()
    with locked(project), open_warehouse(project) as db:
        print(f"Report: {write_reports(db, project, afresh=True)}")
