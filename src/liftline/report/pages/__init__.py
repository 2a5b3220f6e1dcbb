"""What each kind of page says and draws."""
