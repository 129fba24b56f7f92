"""Gaussians, the Gaussian process, local models and maximisers."""
