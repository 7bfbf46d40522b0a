"""Those who make the four judgements."""
