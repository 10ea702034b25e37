"""An app for Celery. As a program, it runs as many tasks as the argument says, and checks their results."""
import os
import sys

import redis
from celery import Celery, chord

url = os.environ["REDIS_URL"]
app = Celery("celery_jobs", broker=url + "/1", backend=url + "/2")


@app.task(name="square")
def square(n):
    redis.Redis.from_url(url).rpush("celery:done", n)
    return n * n


@app.task(name="total")
def total(numbers):
    return sum(numbers)


if __name__ == "__main__":
    numbers = range(1, int(sys.argv[1]))
    assert square.apply_async([0], countdown=0.1).get() == 0
    assert chord(square.s(n) for n in numbers)(total.s()).get() == sum(n * n for n in numbers)
    assert len(app.control.ping(timeout=30, limit=2)) == 2
