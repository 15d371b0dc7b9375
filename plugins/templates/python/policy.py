"""A starting point: change the rule, and then its tests."""

from datetime import datetime, timedelta

from unwedge import Finding, Subject, policy


@policy("my-policy", version="0.1.0", kinds=["pool"], verbs=["notify"])
class SlowPool:
    """Warns about a pool that has lacked nodes for too long."""

    after: timedelta = timedelta(minutes=10)

    def evaluate(self, pool: Subject, now: datetime) -> Finding | None:
        # Unknown is never zero.
        if pool.counts.ready is None:
            return Finding("unknown", "not-observed", pool.gap("ready") or "Its ready count is unknown.")
        if pool.shortfall is None:
            return Finding("ok", "full", "It has all that it is owed.")
        since = pool.shortfall.since
        if since is None:
            return Finding("waiting", "short", "It lacks nodes, and one snapshot cannot tell for how long.")
        due = since.at + self.after
        if now < due:
            return Finding("waiting", "short", "It lacks nodes, and is still in time.", since=since, recheck=due)
        message = "It has lacked nodes for too long. Look at its machines."
        return Finding("warn", "slow", message, since=since, evidence={"ready": pool.counts.ready}).propose("notify")
