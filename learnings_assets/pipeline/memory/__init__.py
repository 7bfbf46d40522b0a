"""The `memory` asset: writes each project's index and topics, and updates the search index."""
