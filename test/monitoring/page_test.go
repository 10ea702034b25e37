//go:build clients

package monitoring

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	htmlName  = `<img src=x onerror="document.title='run'">`
	htmlOwner = `</code><script>document.title='run'</script>`
)

func TestTheStatusPageInChromium(t *testing.T) {
	c, nodes := startWatched(t, 3, "--password", "sesame")
	leader := nodes[c.Leader()]
	w, other := nodes[c.Except(leader.Node)[0]], nodes[c.Except(leader.Node)[1]]
	w.Do("LOCK.ACQUIRE", htmlName, "600000", "OWNER", htmlOwner)
	w.send([]string{"LOCK.ACQUIRE", htmlName, "1", "WAIT", "0", "OWNER", "<b>next</b>"})
	w.Do("LOCK.ACQUIRE", "billing:invoices", "900000", "OWNER", "worker-1")
	for _, owner := range []string{"worker-2", "worker-3", "worker-4", "worker-5", "worker-6"} {
		other.send([]string{"LOCK.ACQUIRE", "billing:invoices", "1", "WAIT", "0", "OWNER", owner})
	}
	w.send([]string{"SELECT", "3"}, []string{"LOCK.ACQUIRE", "\x00\xff\u202e" + strings.Repeat("long", 1000), "600000"})
	w.pipeline(2, func(i string) []string {
		return []string{"LOCK.ACQUIRE", "gpus", "300000", "PERMITS", "8", "OWNER", "trainer-" + i}
	})
	stopLoad := load(w)
	defer stopLoad()

	b := openBrowser(t)
	b.call("Page.navigate", object{"url": strings.Replace(w.url, "//", "//default:sesame@", 1)})
	b.awaitText("#state", "Serving")
	b.awaitText("#members", "n1", "n2", "n3", "leader", "follower", other.Addr)
	b.awaitText("#locks", htmlName, htmlOwner, "<b>next</b> waits on "+w.ID, "worker-1", "and 1 more",
		`\x00\xff\u202elong`, "(4005 bytes) db 3", "2 of 8 permits")
	if n := b.evaluate(`document.querySelectorAll("#locks :is(img, script, b)").length`); n != "0" {
		t.Errorf("clients' text has made %s elements", n)
	}
	b.awaitText("#commands", "SET", "GET")
	for _, plot := range []string{"#rate", "#latency", "#commit"} {
		// A curve joins several points, and is not flat on the axis.
		b.await(`[...document.querySelectorAll("`+plot+` .area")].some((a) => a.getAttribute("d").split("L").length > 8 && a.getBBox().height > 0)`, "true")
	}
	// 90 of 100 times lie between 1 and 2 ms, and the rest between 2 and 5.
	if got := b.evaluate(`await import("./rates.js").then(({ between }) => {
		const report = (uptime_ms, calls, latency) =>
			({ uptime_ms, bounds_ns: [1e6, 2e6, 5e6], commits: latency, syncs: latency, commands: { get: { calls, errors: 0, latency } } });
		const { rate, p50, p99 } = between(report(1000, 7, [7, 7, 7, 7]), report(3000, 107, [7, 97, 107, 107]));
		return [rate, Math.round(p50 / 1e3), Math.round(p99 / 1e3)];
	})`); got != "50,1556,4700" {
		t.Errorf("the rate, the median and p99 are %s", got)
	}
	b.look("light", 1280, "light")
	light := b.evaluate("getComputedStyle(document.body).backgroundColor")
	b.look("dark", 1280, "dark")
	if dark := b.evaluate("getComputedStyle(document.body).backgroundColor"); dark == light {
		t.Errorf("the page is %s in both schemes", dark)
	}
	b.look("narrow", 360, "light")
	stopLoad()

	w.Do("CONFIG", "SET", "maxmemory", "1000")
	b.awaitText("#alert", "has reached maxmemory")
	w.Do("CONFIG", "SET", "maxmemory", "0")
	b.awaitText("#tiles", "no limit")

	other.Kill()
	b.awaitText("#alert", "No answer from "+other.ID, "can lose no more")
	leader.Kill()
	b.awaitText("#state", "No leader")
	b.awaitText("main", htmlName, "may be out of date", "needs 1 more")
	b.look("no-leader", 1280, "dark")

	w.Pause()
	b.awaitText("#alert", "does not answer", "What you see is from")
	b.awaitText("#locks", htmlName)
	b.look("no-answer", 1280, "light")

	w.Kill()
	for _, node := range c.Nodes {
		node.Launch()
	}
	b.await("document.title", "Serving · "+w.ID)
	b.await(`document.querySelector("#alert").hidden`, "true")

	if len(b.problems) > 0 {
		t.Errorf("the browser reports %s", b.problems)
	}
	for _, url := range b.requests {
		if !strings.HasPrefix(strings.Replace(url, "default:sesame@", "", 1), w.url+"/") || strings.HasSuffix(url, "/x") {
			t.Errorf("the page asked for %s", url)
		}
	}
}

// load gives the plots something to show.
func load(w watched) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var clients sync.WaitGroup
	for _, command := range [][]string{{"SET", "a", "1"}, {"GET", "a"}, {"GET", "b"}, {"INCR", "c"}} {
		conn := w.Dial()
		clients.Go(func() {
			for pace := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-pace {
				_, _ = conn.Do(ctx, command...)
			}
		})
	}
	return func() {
		cancel()
		clients.Wait()
	}
}
