"""One module per use case. Each takes a `Home` and knows nothing of Dagster."""
