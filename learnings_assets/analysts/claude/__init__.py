"""The Claude analyst: one set of judgements, behind the API or the `claude` program."""
