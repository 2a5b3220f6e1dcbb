"""When a test gave way to one variant for everyone, by its `outcome` or by its log."""
