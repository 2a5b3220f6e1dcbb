"""The users table: from its exports to each user's attributes over time."""
