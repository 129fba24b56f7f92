"""`Mixture` on many cheap trials, beside its peers."""
