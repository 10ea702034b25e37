"""Takes a lock through the Sentinels in the arguments. For each line of input, it counts and renews the lock."""
import sys

from redis.sentinel import Sentinel

sentinels = [(host, int(port)) for host, port in (addr.split(":") for addr in sys.argv[1:])]
client = Sentinel(sentinels).master_for("holdfast")

with client.lock("python:lock", timeout=300) as lock:
    for _ in sys.stdin:
        count = client.incr("python:count")
        assert lock.owned() and lock.reacquire()
        assert not client.lock("python:lock").acquire(blocking=False)
        print("count", count)
