package clients

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"holdfast/test/harness"
)

// The programs are in testdata. Each has its node's address in REDIS_URL.

func through(addr string) []string { return []string{"REDIS_URL=redis://" + addr} }

// onEachNode runs a program once for each node, with a number as its last
// argument. They start their work together, and it returns their last words.
func (c cluster) onEachNode(t *testing.T, number int, program string, args ...string) (outputs []string) {
	t.Helper()
	var programs []*harness.Process
	for _, addr := range c.addrs {
		programs = append(programs, start(t, through(addr), program, append(args, strconv.Itoa(number))...))
	}
	for _, p := range programs {
		p.AwaitOutput("ready\n")
	}
	for _, p := range programs {
		check(t, p.Stdin.Close())
	}
	for _, p := range programs {
		finish(t, p)
		outputs = append(outputs, p.AwaitOutput(`(?s)ready\n(.*?)\s*$`)[1])
	}
	return outputs
}

func testPythonRedis(t *testing.T, c cluster) {
	c.onEachNode(t, turns, python, "lock.py")
	c.expectAllTurns(t, "python:count")
}

func testSymfony(t *testing.T, c cluster) {
	c.onEachNode(t, turns, "php", "lock.php")
	c.expectAllTurns(t, "symfony:count")
}

func testNodeRedis(t *testing.T, c cluster) {
	c.onEachNode(t, turns, "node", "counter.js")
	c.expectAllTurns(t, "node:count")
}

func testPythonLimits(t *testing.T, c cluster) {
	const limit = 20
	var fixed, moving int
	for _, output := range c.onEachNode(t, limit, python, "limiter.py") {
		var f, m int
		_, err := fmt.Sscan(output, &f, &m)
		check(t, err)
		fixed, moving = fixed+f, moving+m
	}
	expect(t, "hits allowed in the fixed window", fixed, limit)
	expect(t, "hits allowed in the moving window", moving, limit)
}

// A jobQueue's jobs each add their number to the list NAME:done.
type jobQueue struct {
	name     string
	worker   []string
	ready    string   // what a worker prints
	producer []string // enqueues so many jobs as its further argument says, and waits for them
}

// run has workers on the leader and on a follower, and the producer on the other follower.
func (q jobQueue) run(t *testing.T, c cluster) {
	const jobs = 20

	var workers []*harness.Process
	for i, addr := range c.addrs[:2] {
		args := make([]string, len(q.worker)-1)
		for n, arg := range q.worker[1:] {
			args[n] = os.Expand(arg, func(name string) string {
				return map[string]string{"n": strconv.Itoa(i), "url": "redis://" + addr}[name]
			})
		}
		workers = append(workers, start(t, through(addr), q.worker[0], args...))
	}
	for _, worker := range workers {
		worker.AwaitOutput(q.ready)
	}
	finish(t, start(t, through(c.addrs[2]), q.producer[0], append(q.producer[1:], strconv.Itoa(jobs))...))
	for _, worker := range workers {
		worker.Signal(syscall.SIGTERM)
	}
	for _, worker := range workers {
		if output := finish(t, worker); complaint.MatchString(output) {
			t.Errorf("a worker complains: %s", complaint.FindString(output))
		}
	}

	done, err := c.Nodes[0].Try("SORT", q.name+":done")
	check(t, err)
	expect(t, "jobs done", len(done.Items), jobs)
	for i, job := range done.Items {
		expect(t, "a job done", job.Text, strconv.Itoa(i))
	}
}

// complaint matches an error that a worker has only logged.
var complaint = regexp.MustCompile(`.*(ERR|Traceback|Error).*`)

func testRQ(t *testing.T, c cluster) {
	jobQueue{
		name:     "rq",
		worker:   []string{python, "-m", "rq.cli", "worker", "--url", "$url", "--with-scheduler"},
		ready:    "Listening on default",
		producer: []string{python, "rq_jobs.py"},
	}.run(t, c)
}

func testCelery(t *testing.T, c cluster) {
	jobQueue{
		name: "celery",
		worker: []string{
			python, "-m", "celery", "--app", "celery_jobs", "worker", "--hostname", "worker$n@test", "--loglevel", "info",
			"--concurrency", "2", // the default is a process for each core, and all must be up within four seconds
		},
		ready:    `@test ready\.`,
		producer: []string{python, "celery_jobs.py"},
	}.run(t, c)
}

func testSidekiq(t *testing.T, c cluster) {
	jobQueue{
		name:     "sidekiq",
		worker:   []string{"sidekiq", "--require", "./sidekiq_jobs.rb"},
		ready:    "ready\n",
		producer: []string{"ruby", "sidekiq_jobs.rb"},
	}.run(t, c)
}
