"""Which pending trials nobody is running any more."""

from manyways.core.history import History

_CLOCK_SLACK = 2.0  # seconds by which a process's start time may be off


def abandoned(history: History, me: str) -> list[int]:
    """Return the pending trials that no other live process on this machine owns."""
    last_ask = {owner: history.asked_at[trial] for trial, owner in history.pending.items()}
    claimed = history.claimed_at
    alive = {
        owner
        for owner, asked in last_ask.items()
        if owner != me and _is_alive(owner, me, max(asked, claimed.get(owner, 0.0)))
    }
    return [trial for trial, owner in history.pending.items() if owner not in alive]


def _is_alive(owner: str, me: str, last_heard: float) -> bool:
    import psutil

    host, _, number = owner.rpartition(":")
    if host != me.rpartition(":")[0]:
        return False
    try:
        process = psutil.Process(int(number))
        # A process that started later only has the same number.
        is_same = process.create_time() < last_heard + _CLOCK_SLACK
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError):
        return False
