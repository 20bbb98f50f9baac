"""Turn open-ended questions into multiple choice."""

from kairos.questions.convert.assembly import convert_by_rule, convert_with

__all__ = ["convert_by_rule", "convert_with"]
