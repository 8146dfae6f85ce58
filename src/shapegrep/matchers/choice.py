"""Which matcher serves which method."""

from ..model.methods import PIP, is_exact
from ..scoring.plan import Plan
from .default import DefaultMatcher
from .exact import ExactMatcher
from .learned import LearnedMatcher
from .matcher import Matcher
from .pips import PipMatcher


def matcher_for(plan: Plan) -> Matcher:
    if isinstance(plan.method, PIP):
        return PipMatcher(plan)
    if plan.query.model:
        return LearnedMatcher(plan)
    return ExactMatcher(plan) if is_exact(plan.method) else DefaultMatcher(plan)
