"""Tries to use up a whole limit under two strategies, and prints how many hits each allowed."""
import os
import sys

from limits import RateLimitItemPerHour, storage, strategies

store = storage.storage_from_string(os.environ["REDIS_URL"])
assert store.check()
print("ready")
sys.stdin.read()

limit = RateLimitItemPerHour(int(sys.argv[1]))
for strategy in strategies.FixedWindowRateLimiter, strategies.MovingWindowRateLimiter:
    limiter, name = strategy(store), strategy.__name__
    print(sum(limiter.hit(limit, name) for _ in range(limit.amount)))
    assert not limiter.test(limit, name)
    assert limiter.get_window_stats(limit, name)[1] == 0
