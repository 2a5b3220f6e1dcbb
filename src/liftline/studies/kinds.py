"""Every kind of study. Methods import what they call, so that loading settings stays quick."""

from __future__ import annotations

from abc import ABC, abstractmethod
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from liftline.common.settings import Subject, by_kind
from liftline.studies.settings import (
    CampaignStudy,
    PanelStudy,
    SeriesStudy,
    StudyOverTime,
    TableStudy,
)

if TYPE_CHECKING:
    from pathlib import Path

    from liftline.engine.analysis import Inputs
    from liftline.studies.findings import Findings


class StudyKind(ABC):
    settings: ClassVar[type[Subject]]

    @abstractmethod
    def findings(self, study: Any, inputs: Inputs) -> list[Findings]:
        """One for each arm."""

    def check(self, study: Any, root: Path) -> None:  # noqa: B027 (a campaign has no file)
        """Raises InputError if the study's file cannot be used."""

    def period(self, study: Any) -> tuple[date | None, date | None]:
        """The first and the last treated day, where they are known."""
        return None, None


class _OverTime(StudyKind):
    def period(self, study: StudyOverTime) -> tuple[date | None, date | None]:
        if study.is_numbered:
            return None, None
        return date.fromordinal(study.first), date.fromordinal(study.last) if study.last else None


class _Campaign(StudyKind):
    settings = CampaignStudy

    def findings(self, study: CampaignStudy, inputs: Inputs) -> list[Findings]:
        from liftline.studies.campaign import study_campaign

        return study_campaign(study, inputs)

    def period(self, study: CampaignStudy) -> tuple[date, date]:
        return study.start, study.end


class _Table(StudyKind):
    settings = TableStudy

    def findings(self, study: TableStudy, inputs: Inputs) -> list[Findings]:
        from liftline.studies.table import study_table

        return study_table(study, inputs.project.root, inputs.erased)

    def check(self, study: TableStudy, root: Path) -> None:
        from liftline.studies.table import read_units

        read_units(study, root)


class _Series(_OverTime):
    settings = SeriesStudy

    def findings(self, study: SeriesStudy, inputs: Inputs) -> list[Findings]:
        from liftline.studies.series import study_series

        return study_series(study, inputs.project.root, inputs.days[-1])

    def check(self, study: SeriesStudy, root: Path) -> None:
        from liftline.studies.series import read_series

        read_series(study, root)


class _Panel(_OverTime):
    settings = PanelStudy

    def findings(self, study: PanelStudy, inputs: Inputs) -> list[Findings]:
        from liftline.studies.panel import study_panel

        return study_panel(study, inputs.project.root, inputs.days[-1])

    def check(self, study: PanelStudy, root: Path) -> None:
        from liftline.studies.panel_file import read_panel

        read_panel(study, root, numbered=study.is_numbered).find(study.treated)


KINDS: dict[type[Subject], StudyKind] = {
    kind.settings: kind for kind in (_Campaign(), _Table(), _Series(), _Panel())
}

AnyStudy = Annotated[Subject, *by_kind(list(KINDS))]
