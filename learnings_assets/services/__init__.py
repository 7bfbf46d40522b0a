"""What a person or a hook asks for, one module for each request. None of it knows Dagster."""
