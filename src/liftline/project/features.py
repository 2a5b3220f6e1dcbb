"""Every feature. The engine, the reports, the commands and the docs all start from this list."""

from liftline.budgets.feature import Budgets
from liftline.causal_checks.feature import CausalChecks
from liftline.click_weights.feature import ClickWeights
from liftline.experiments.feature import Experiments
from liftline.multivariate.feature import Multivariate
from liftline.programme.feature import Programme
from liftline.project.feature import SubjectKind
from liftline.studies.feature import Studies
from liftline.traffic.feature import Traffic

FEATURES = (
    Experiments(),
    Traffic(),
    Multivariate(),
    CausalChecks(),
    Programme(),
    ClickWeights(),
    Studies(),
    Budgets(),
)

SUBJECT_KINDS: dict[str, SubjectKind] = {
    kind.folder: kind for kind in FEATURES if isinstance(kind, SubjectKind)
}
