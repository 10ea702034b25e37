// Package migrate copies the keys of one live server to another. Either may be
// Redis or Holdfast, since it uses only commands that both have.
//
// Each key is copied as it was at one moment. A small one is read in one
// transaction, together with others. A large one is read in pieces under WATCH,
// and again if it has changed meanwhile.
//
// A key appears at the target whole or not at all. All but a short string is
// built as a draft, under a name of its own and with a TTL, and renamed once
// every write to it is known to have succeeded. No write whose outcome is
// unknown is sent again: the copy stops instead.
//
// A copy stops rather than make either server evict keys, and fails if one has.
package migrate

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"holdfast/core/wire"
	"holdfast/server/client"
)

const (
	workers   = 4    // so that neither server waits for the other
	batchKeys = 1000 // more gain nothing, and hold up other clients for longer
)

// A Server is one end of a copy.
type Server struct {
	Name string // for messages
	Dial func(context.Context) (*client.Conn, error)
}

// A Route pairs a database of the source with one of the target.
type Route struct{ From, To int }

// A Job says what to copy.
type Job struct {
	Source, Target Server
	Only           *Route        // nil: every database, each to its own number
	Overwrite      bool          // replace the keys that the target has
	Counters       bool          // write the source's sequences as counters
	Timeout        time.Duration // for each reply
	Observer       Observer
}

// An Observer follows a Job. Its methods are called one at a time, and the
// lines that it is given are safe to print.
type Observer interface {
	// Begin comes first, with an estimate.
	Begin(keys int64)
	// Advance counts keys that have been dealt with, one way or another.
	Advance(keys int)
	// Problem names what should have been copied and was not, once for each cause.
	Problem(line string)
	// Note tells what the user should know of a copy that is in order.
	Note(line string)
}

// A Tally is what a Job has done.
type Tally struct {
	Keys      int64 // copied
	Sequences int64 // written as counters
	Vanished  int64 // keys that expired or were deleted before their turn
	Problems  int64
}

// A run is a Job under way.
type run struct {
	Job
	source, target *link // for all but the keys' contents, which the workers copy

	mu      sync.Mutex // guards the fields below, and the Observer
	tally   Tally
	omitted omissions
}

// Run does the job. After an error it has stopped early, and may have copied
// some more keys than the Tally says.
func (j Job) Run(ctx context.Context) (tally Tally, err error) {
	r := &run{Job: j}
	if r.source, r.target, err = j.connect(ctx); err != nil {
		return tally, err
	}
	defer r.source.close()
	defer r.target.close()
	err = r.copyAll(ctx)
	for _, o := range r.omitted {
		r.problem("%s", o)
	}
	return r.tally, err
}

func (j Job) connect(ctx context.Context) (source, target *link, err error) {
	if source, err = connect(ctx, j.Source, j.Timeout); err != nil {
		return nil, nil, err
	}
	if target, err = connect(ctx, j.Target, j.Timeout); err != nil {
		source.close()
		return nil, nil, err
	}
	return source, target, nil
}

// newWorker returns one with connections of its own, under the same guards.
func (r *run) newWorker(ctx context.Context) (*worker, error) {
	source, target, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	source.guard, target.guard = r.source.guard, r.target.guard
	return &worker{run: r, source: source, target: target, draftSuffix: draftMark + rand.Text()[:12]}, nil
}

func (r *run) copyAll(ctx context.Context) error {
	source, err := r.inspect(ctx)
	if err != nil {
		return err
	}
	routes := r.plan(source)
	if err := r.copyKeys(ctx, routes); err != nil {
		return err
	}
	if source.isHoldfast() {
		if err := r.copyCoordination(ctx, routes); err != nil {
			return err
		}
	}
	return r.checkEvictions(ctx)
}

// plan chooses the databases, and tells the Observer what lies ahead.
func (r *run) plan(source info) (routes []Route) {
	databases := source.databases()
	if source.isHoldfast() { // one without keys may have sequences
		for db := range wire.Databases {
			databases[db] = database{keys: databases[db].keys}
		}
	}
	numbers := slices.Sorted(maps.Keys(databases))
	if r.Only != nil {
		routes = []Route{*r.Only}
	} else {
		for _, db := range numbers {
			routes = append(routes, Route{db, db})
		}
	}
	var total int64
	for _, route := range routes {
		total += databases[route.From].keys
	}
	r.Observer.Begin(total)
	for _, db := range numbers {
		switch d, chosen := databases[db], r.Only == nil || r.Only.From == db; {
		case !chosen && d.keys > 0:
			r.note("Database %d has keys too, and is left out since the URL names a database.", db)
		case chosen && d.expiringHashes > 0:
			r.problem("the TTLs of the fields of %d hashes in database %d: Holdfast's fields do not expire", d.expiringHashes, db)
		}
	}
	return routes
}

// A batch is names from one database.
type batch struct {
	Route
	names []string
}

func (r *run) copyKeys(ctx context.Context, routes []Route) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan batch)
	for range workers {
		group.Go(func() error {
			w, err := r.newWorker(ctx)
			if err != nil {
				return err
			}
			defer w.close()
			return w.work(ctx, batches)
		})
	}
	group.Go(func() error {
		defer close(batches)
		for _, route := range routes {
			if err := r.scan(ctx, route, batches); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func (r *run) scan(ctx context.Context, route Route, batches chan<- batch) error {
	seen := newRecentNames()
	for cursor := "0"; ; {
		page, err := r.scanPage(ctx, route.From, cursor)
		// Redis closes a connection that idles while the workers copy large keys.
		if err != nil && !isRefusal(err) && r.source.reconnect(ctx) == nil {
			page, err = r.scanPage(ctx, route.From, cursor)
		}
		if err != nil {
			return err
		}
		if names := slices.DeleteFunc(texts(at(page, 1)), seen.repeats); len(names) > 0 {
			select {
			case batches <- batch{route, names}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if cursor = at(page, 0).Text; cursor == "0" {
			return nil
		}
	}
}

func (r *run) scanPage(ctx context.Context, db int, cursor string) (client.Value, error) {
	if err := r.source.use(ctx, db); err != nil {
		return client.Value{}, err
	}
	return r.source.do(ctx, "SCAN", cursor, "COUNT", strconv.Itoa(batchKeys))
}

// record changes the tally, or calls the Observer.
func (r *run) record(change func(*Tally)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.tally)
}

// omit notes a key or a sequence that was not copied.
func (r *run) omit(noun, name string, db int, err error) {
	r.record(func(*Tally) { r.omitted.add(noun, name, db, err) })
}

func (r *run) problem(format string, args ...any) {
	r.record(func(t *Tally) {
		t.Problems++
		r.Observer.Problem("Not copied: " + Printable(fmt.Sprintf(format, args...)))
	})
}

func (r *run) note(format string, args ...any) {
	r.record(func(*Tally) { r.Observer.Note(fmt.Sprintf(format, args...)) })
}
