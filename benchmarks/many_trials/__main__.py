"""`Mixture` on many cheap trials, beside its peers."""

from benchmarks import harness
from benchmarks.many_trials import contextual, darts, moving_peaks, niching, one_peak, two_peaks

PARTS = {
    "darts": darts.report,
    "niching": niching.report,
    "moving-peaks": moving_peaks.report,
    "one-peak": one_peak.report,
    "two-peaks": two_peaks.report,
    "throw": contextual.report_throw,
    "arm": contextual.report_arm,
}

if __name__ == "__main__":
    harness.main(PARTS, __doc__, seeds=10)
