"""Phrases that an analysis writes and a page looks for."""

ENDS_TOO_SOON = "At this traffic the test ends before it can show such a lift."
