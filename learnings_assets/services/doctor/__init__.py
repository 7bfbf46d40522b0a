"""`learnings doctor`. It repairs nothing, calls no model, and works when the home does not."""
