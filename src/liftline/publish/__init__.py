"""Turns the store into what people read: the warehouse, its copies, reports and alerts."""
