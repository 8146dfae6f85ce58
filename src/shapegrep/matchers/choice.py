"""Chooses the matcher that serves a plan's method."""

from ..model.methods import PIP
from ..scoring.plan import Plan
from .exact import ExactMatcher
from .learned import LearnedMatcher
from .matcher import Matcher
from .pips import PipMatcher
from .shapes import DefaultMatcher


def matcher_for(plan: Plan) -> Matcher:
    if isinstance(plan.method, PIP):
        return PipMatcher(plan)
    if plan.query.model is not None:
        return LearnedMatcher(plan)
    if plan.method.is_exact:
        return ExactMatcher(plan)
    return DefaultMatcher(plan)
