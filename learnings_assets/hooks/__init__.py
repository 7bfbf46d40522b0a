"""The hooks that agents run.

Imports slow down every turn, so they are few and made only when needed.
"""
