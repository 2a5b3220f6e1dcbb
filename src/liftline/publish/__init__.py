"""Turns the store into what people read: the warehouse, its log of decisions, and alerts."""
