package tracking

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"holdfast/cluster/api"
	"holdfast/core/receipt"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// A cache has, for each key, the oldest version at which a reply that it keeps was read.
type cache struct {
	readAt map[string]uint64
	heard  []string
}

func newCache() *cache { return &cache{readAt: map[string]uint64{}} }

func (c *cache) Invalidate(key string) { delete(c.readAt, key); c.heard = append(c.heard, key) }
func (c *cache) InvalidateAll()        { clear(c.readAt); c.heard = append(c.heard, "*") }
func (c *cache) Lost()                 {}

func (c *cache) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(c.heard, want) {
		t.Fatalf("the cache heard %q, want %q", c.heard, want)
	}
	c.heard = nil
}

func readOf(version uint64, keys ...string) receipt.Receipt {
	var reads receipt.Reads
	for _, key := range keys {
		reads.Add(key, version)
	}
	var w reply.Writer
	receipt.Write(&w, 0, &reads)
	return receipt.Read(new(wire.NewReader(w.Buf)))
}

// Changes, reads, their replies and the replica each go at their own pace.
func TestNoCacheStaysStale(t *testing.T) {
	type change struct {
		key string // empty for all
		by  uint64
	}
	type answer struct {
		key     string
		version uint64
	}
	type client struct {
		*Client
		*cache
		onTheirWay []answer
	}
	rapid.Check(t, func(t *rapid.T) {
		table := &Table{MaxBytes: rapid.SampledFrom([]int{0, 300}).Draw(t, "bytes")}
		log, applied, lastID := []change{{}}, uint64(0), uint64(0)
		apply := func(*rapid.T) {
			if applied+1 == uint64(len(log)) {
				return
			}
			if applied++; log[applied].key == "" {
				table.AllChanged(applied)
			} else {
				table.Changed(log[applied].key, applied, log[applied].by)
			}
		}
		connect := func(t *rapid.T) *client {
			lastID++
			c := &client{cache: newCache()}
			c.Client = table.Add(lastID, c.cache, api.TrackingOptions{
				NoLoop: rapid.Bool().Draw(t, "noloop"), Prefixes: rapid.SampledFrom([][]string{nil, {""}}).Draw(t, "prefixes"),
			})
			return c
		}
		clients := []*client{connect(t), connect(t), connect(t)}
		anyClient, anyKey := rapid.IntRange(0, len(clients)-1), rapid.SampledFrom([]string{"a", "b", "c", "d"})
		t.Repeat(map[string]func(*rapid.T){
			"apply": apply,
			"write": func(t *rapid.T) {
				log = append(log, change{anyKey.Draw(t, "key"), rapid.Uint64Range(0, lastID).Draw(t, "by")})
			},
			"flush": func(*rapid.T) { log = append(log, change{}) },
			"read": func(t *rapid.T) {
				c := clients[anyClient.Draw(t, "client")]
				c.onTheirWay = append(c.onTheirWay, answer{anyKey.Draw(t, "key"), uint64(len(log) - 1)})
			},
			"reply": func(t *rapid.T) {
				c := clients[anyClient.Draw(t, "client")]
				for _, a := range c.onTheirWay {
					if _, held := c.readAt[a.key]; !held {
						c.readAt[a.key] = a.version
					}
				}
				for _, a := range c.onTheirWay {
					c.Remember(readOf(a.version, a.key))
				}
				c.onTheirWay = nil
			},
			"reconnect": func(t *rapid.T) {
				i := anyClient.Draw(t, "client")
				clients[i].Remove()
				clients[i] = connect(t)
			},
			"": func(t *rapid.T) {
				for _, c := range clients {
					for key, version := range c.readAt {
						// Under NOLOOP a client drops by itself what it has changed.
						for v := version + 1; v <= applied && !(c.options.NoLoop && log[v] == change{key, c.id}); v++ {
							if log[v].key == "" || log[v].key == key {
								t.Fatalf("client %d holds %s of version %d, which changed at %d", c.id, key, version, v)
							}
						}
					}
				}
				items, bytes := 0, 0
				for key, readers := range table.keys {
					items, bytes = items+len(readers), bytes+keyBytes+len(key)+readerBytes*len(readers)
				}
				if items != table.items || bytes != table.bytes || table.MaxBytes > 0 && bytes > table.MaxBytes {
					t.Fatalf("%d items of %d bytes are accounted as %d of %d", items, bytes, table.items, table.bytes)
				}
			},
		})
	})
}

func TestAReadIsSparedTheChangesBeforeIt(t *testing.T) {
	var table Table
	cache := newCache()
	c := table.Add(1, cache, api.TrackingOptions{})
	c.Remember(readOf(2, "k"))
	table.Changed("k", 1, 0)
	table.Changed("k", 2, 0)
	c.Remember(readOf(2, "k"))
	cache.expect(t)
	table.Changed("k", 3, 0)
	table.Changed("k", 4, 0)
	cache.expect(t, "k")
}

func TestNoLoopHoldsForAChangeThatOvertookTheRead(t *testing.T) {
	var table Table
	cache := newCache()
	c := table.Add(1, cache, api.TrackingOptions{NoLoop: true})
	table.Changed("theirs", 1, 2)
	table.Changed("theirs", 2, 1)
	table.Changed("mine", 3, 1)
	c.Remember(readOf(0, "mine", "theirs"))
	cache.expect(t, "theirs")
}

func TestNoLoopKeepsAReadThatFollowedTheClientsOwnChange(t *testing.T) {
	var table Table
	cache := newCache()
	c := table.Add(1, cache, api.TrackingOptions{NoLoop: true})
	c.Remember(readOf(0, "read before", "read again"))
	c.Remember(readOf(2, "read again")) // the replica lags
	table.Changed("read before", 1, 1)
	table.Changed("read again", 2, 1)
	cache.expect(t)
	table.Changed("read before", 3, 2)
	table.Changed("read again", 4, 2)
	cache.expect(t, "read again")
}

func TestAReadOfTooManyKeysEmptiesTheCache(t *testing.T) {
	var table Table
	cache := newCache()
	table.Add(1, cache, api.TrackingOptions{}).Remember(readOf(0, slices.Repeat([]string{strings.Repeat("k", 1<<20)}, 17)...))
	cache.expect(t, "*")
}

func TestPrefixes(t *testing.T) {
	var table Table
	all, some := newCache(), newCache()
	table.Add(1, all, api.TrackingOptions{Prefixes: []string{""}})
	table.Add(2, newCache(), api.TrackingOptions{Prefixes: []string{"ab", "xy"}}).Remove()
	reader := table.Add(3, some, api.TrackingOptions{Prefixes: []string{"ab", "cd", "efg"}})
	keys := []string{"", "a", "ab", "cde", "ef", "efgh", "xyz"}
	for i, key := range keys {
		table.Changed(key, uint64(i+1), 0)
	}
	all.expect(t, keys...)
	some.expect(t, "ab", "cde", "efgh")
	reader.Remember(readOf(3, keys...))
	some.expect(t, "cde", "efgh")
}

func TestClientsThatHaveLeftTakeNoRoom(t *testing.T) {
	var table Table
	staying := table.Add(1, newCache(), api.TrackingOptions{})
	for id := range uint64(1000) {
		c := table.Add(id+2, newCache(), api.TrackingOptions{})
		c.Remember(readOf(0, "popular"))
		c.SetOptions(api.TrackingOptions{Prefixes: []string{fmt.Sprint(id)}})
		c.Remove()
	}
	if got, want := table.Stats(), (api.TrackingStats{Clients: 1, Keys: 1, Items: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if staying.Remove(); table.Stats() != (api.TrackingStats{}) || table.recent != nil {
		t.Errorf("without clients the table has %+v", table.Stats())
	}
}

func TestCatchUp(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*Table, *Client)
		want []string
	}{
		"the replica arrives": {func(t *Table, _ *Client) { t.Changed("k", 2, 1) }, []string{"k"}},
		"the replica lags":    {func(*Table, *Client) {}, []string{"*"}},
		"the client is lost":  {func(_ *Table, c *Client) { c.Remove() }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var table Table
				cache, done := newCache(), make(chan struct{})
				c := table.Add(1, cache, api.TrackingOptions{})
				c.Remember(readOf(0, "k"))
				go func() {
					defer close(done)
					c.CatchUp(receipt.Receipt{ChangedAt: 2})
				}()
				synctest.Wait()
				table.Changed("other", 1, 0)
				synctest.Wait()
				select {
				case <-done:
					t.Fatal("the client does not wait")
				default:
				}
				test.then(&table, c)
				<-done
				cache.expect(t, test.want...)
			})
		})
	}
}
