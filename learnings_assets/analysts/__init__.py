"""Those who make the judgements that `domain/analyst.py` lists."""
