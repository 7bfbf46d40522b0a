"""Reads each agent's transcripts, one module for an agent."""
