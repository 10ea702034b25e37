package server

// A topicBatch gathers consecutive calls of one command that changes
// subscriptions, which then cost one commit. Celery sends one for each task.
type topicBatch struct {
	of           *tally
	change       func(names []string) error
	names        []string
	calls, bytes int
}

// batchTopics adds the command at hand to the batch.
func (c *conn) batchTopics(names [][]byte, change func(names []string) error) {
	bytes := 0
	for _, name := range names {
		bytes += len(name) + 1
	}
	// What a call without names means depends on those before it.
	alone := len(names) == 0 || c.sentinel != nil || c.replies != repliesOn
	if b := c.topicBatch; b != nil && (alone || b.bytes+bytes > maxRunBytes) {
		c.finishTopicBatch()
	}
	if c.takePrecedence(); c.topicBatch == nil {
		c.topicBatch = &topicBatch{of: c.server.stats.tallies[c.command], change: change}
	}
	b := c.topicBatch
	b.names, b.calls, b.bytes = append(b.names, texts(names)...), b.calls+1, b.bytes+bytes
	if alone {
		c.finishTopicBatch()
	}
}

// finishTopicBatch precedes any other command, and any other reply.
func (c *conn) finishTopicBatch() {
	b := c.topicBatch
	if b == nil {
		return
	}
	c.topicBatch = nil
	if err := c.changeTopics(func() error { return b.change(b.names) }); err != nil {
		b.of.failed.Add(int64(b.calls))
		for range b.calls {
			c.renderError(err)
		}
	}
}
