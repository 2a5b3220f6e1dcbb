"""The statistics of a programme of tests."""
