"""Sizes past which input is refused at once. Each lies well above real use."""

MAX_PARAMS = 2_000
MAX_CONTEXT = 50
MAX_BATCH = 100_000
MAX_TEXT = 65_536  # characters in a reason, or bytes in a result's info
MAX_PROBLEM_BYTES = 4 * 2**20
MAX_POLICY_BYTES = 2**29
MAX_TABLE_BYTES = 2**30
MAX_STUDY_BYTES = 2**34
MAX_WORKERS = 10_000
