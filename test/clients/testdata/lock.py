"""Counts under redis-py's Lock, as often as the argument says."""
import os
import sys

import redis

client = redis.Redis.from_url(os.environ["REDIS_URL"])
client.ping()
print("ready")
sys.stdin.read()

for _ in range(int(sys.argv[1])):
    with client.lock("python:lock", timeout=60) as lock:
        count = int(client.get("python:count") or 0)
        assert not client.lock("python:lock").acquire(blocking=False)
        assert lock.extend(10) and lock.reacquire() and lock.owned()
        client.set("python:count", count + 1)
