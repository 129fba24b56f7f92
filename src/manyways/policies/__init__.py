"""Policies, optima and their file format."""
