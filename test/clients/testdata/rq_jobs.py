"""A job for RQ. As a program, it enqueues as many as the argument says, and waits for their results."""
import os
import sys
import time
from datetime import timedelta

import redis
import rq

client = redis.Redis.from_url(os.environ["REDIS_URL"])


def square(n):
    client.rpush("rq:done", n)
    return n * n


if __name__ == "__main__":
    queue = rq.Queue(connection=client)
    jobs = [queue.enqueue_in(timedelta(milliseconds=100), "rq_jobs.square", 0)]
    for n in range(1, int(sys.argv[1])):
        jobs.append(queue.enqueue("rq_jobs.square", n, depends_on=jobs[-1] if n % 5 == 0 else None))
    for n, job in enumerate(jobs):
        while not job.is_finished:
            assert not job.is_failed, job.exc_info
            time.sleep(0.05)
        assert job.return_value() == n * n
    assert rq.Worker.count(client) == 2
