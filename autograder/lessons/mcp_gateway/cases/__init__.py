"""Describes the hidden cases of each answer."""
