"""All of a project's tests together: where each stands, and what those that shipped add up to."""
