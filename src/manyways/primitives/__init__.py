"""Trajectories and movement primitives."""
