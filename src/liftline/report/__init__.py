"""What pages are made of, and how they become HTML. They read the published tables alone."""
