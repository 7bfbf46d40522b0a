"""The hooks that Claude Code runs.

Imports slow down every turn, so they are few and made only when needed.
"""
