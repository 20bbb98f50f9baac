"""Turn open-ended questions into multiple choice."""
