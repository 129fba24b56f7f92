"""HTTP and the live page."""
