package workload

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

// read turns lines of "CONN CALL-MS RETURN-MS COMMAND... = REPLY" into a history.
// A reply is a number, a word, nil, [a [b c]], -ERROR, ? for an unknown outcome,
// or ! for a refusal.
func read(lines string) (ops []history.Op) {
	for line := range strings.SplitSeq(lines, ";") {
		request, reply, _ := strings.Cut(line, " = ")
		fields := strings.Fields(request)
		op := history.Op{
			Client: int(parse(fields[0])), Conn: int(parse(fields[0])), Serial: len(ops) + 1, Args: fields[3:], Outcome: history.OK,
			Call: time.Duration(parse(fields[1])) * time.Millisecond, Return: time.Duration(parse(fields[2])) * time.Millisecond,
			Reply: readReply(reply),
		}
		switch reply {
		case "?":
			op.Outcome = history.Unknown
		case "!":
			op.Outcome = history.Failed
		}
		ops = append(ops, op)
	}
	return ops
}

func readReply(text string) client.Value {
	switch {
	case text == "nil":
		return client.Value{Kind: client.KindNull}
	case text[0] == '[':
		list := client.Value{Kind: client.KindArray}
		item := ""
		for word := range strings.FieldsSeq(text[1 : len(text)-1]) {
			if item += " " + word; strings.Count(item, "[") == strings.Count(item, "]") {
				list.Items, item = append(list.Items, readReply(item[1:])), ""
			}
		}
		return list
	case text == "0" || parse(text) != 0:
		return client.Value{Kind: client.KindInt, Int: parse(text)}
	case strings.ContainsAny(text[:1], "-?!"):
		return client.Value{Kind: client.KindError, Text: text[1:]}
	}
	return client.Value{Kind: client.KindBulk, Text: text}
}

const (
	legal        = ""
	unlinearized = "not linearizable"
	unseen       = "did not see it"
	overtaken    = "after a later one of its connection"
	unexplained  = "explain only"
	refused      = "refused"
)

// Pieces that several histories share.
const (
	pay10   = "MULTI SET {k}:0 90 SET {k}:1 110 RPUSH {k} a/10"
	addA    = "1 0 1 XADD {k} * v a = 1-0; "
	readA   = addA + "2 2 3 XREADGROUP {k} = [[{k} [[1-0 [v a]]]]]; "
	addAB   = addA + "1 2 3 XADD {k} * v b = 2-0; "
	holdsA  = "9 20 21 XRANGE {k} = [[1-0 [v a]]]; "
	holdsAB = "9 20 21 XRANGE {k} = [[1-0 [v a]] [2-0 [v b]]]; "
	upTo0   = "9 20 21 XINFO {k} = [[last-delivered-id 0-0]]"
	upTo1   = "9 20 21 XINFO {k} = [[last-delivered-id 1-0]]"
	upTo2   = "9 20 21 XINFO {k} = [[last-delivered-id 2-0]]"
	joins   = "5 0 1 SUBSCRIBE {k} = [subscribe {k} 1]; "
	hearsA  = "; 5 9 9 (push) {k} = [message {k} a]"
	hearsB  = "; 5 9 9 (push) {k} = [message {k} b]"
	hearsC  = "; 5 9 9 (push) {k} = [message {k} c]"
	sendsAB = "1 2 3 PUBLISH {k} a = 1; 2 4 5 PUBLISH {k} b = 1"
	listABC = "1 2 3 MULTI RPUSH {k} a = ?; 2 2 3 MULTI RPUSH {k} b = ?; 3 2 3 MULTI RPUSH {k} c = ?; 9 20 21 LRANGE {k} = [a b c]"
)

var histories = []struct {
	workload    Workload
	name, lines string
	want        string // in the reason
}{
	{register, "concurrent", "1 0 9 SET {k} a GET = b; 2 1 2 SET {k} b GET = nil; 2 10 11 SET {k} c GET IFEQ b = a; 2 12 13 GET {k} = a", legal},
	{register, "unknown, late or never", "1 0 1 SET {k} a GET = ?; 3 0 1 SET {k} b GET = ?; 2 2 3 GET {k} = nil; 2 4 5 GET {k} = a", legal},
	{register, "a chain of unknowns", "1 0 1 SET {k} a GET = ?; 1 0 1 SET {k} b GET IFEQ a = ?; 2 4 5 GET {k} = b", legal},
	{register, "unknown, and expired unseen", "1 0 1 SET {k} a GET = nil; 1 2 3 SET {k} b GET PX 5 = ?; 2 9 10 GET {k} = nil", legal},
	{register, "stale read", "1 0 1 SET {k} a GET = nil; 1 2 3 SET {k} b GET = a; 2 4 5 GET {k} = a", unlinearized},
	{register, "lost write", "1 0 1 SET {k} a GET = nil; 2 4 5 GET {k} = nil", unlinearized},
	{register, "refused write shows", "1 0 1 SET {k} a GET = !; 2 4 5 GET {k} = a", unlinearized},
	{register, "wrong compare", "1 0 1 SET {k} a GET = nil; 1 2 3 SET {k} b GET IFEQ c = a; 2 4 5 GET {k} = b", unlinearized},
	{register, "odd error", "1 0 1 GET {k} = -ERR", "never should"},

	{expiry, "on time", "1 0 5 SET {k} a GET PX 100 = nil; 2 98 99 GET {k} = a; 2 99 100 GET {k} = nil", legal},
	{expiry, "early", "1 0 5 SET {k} a GET PX 100 = nil; 2 98 99 GET {k} = nil", unlinearized},
	{expiry, "resurrected", "1 0 5 SET {k} a GET PX 100 = nil; 2 101 102 GET {k} = nil; 3 103 104 GET {k} = a", unlinearized},
	{expiry, "time jumps", "1 0 1 TIME = [100 0]; 1 2 3 TIME = [3700 0]", "jumped"},

	{counter, "unknown fills a gap", "1 0 1 INCRBY {k} 2 = ?; 2 2 3 INCRBY {k} 1 = 1; 2 4 5 GET {k} = 3", legal},
	{scripted, "in turn", "1 0 1 EVAL s 1 {k} 2 = 2; 2 2 3 EVAL s 1 {k} 1 = 3; 1 4 5 EVAL_RO s 1 {k} = 3", legal},
	{scripted, "interleaved", "1 0 3 EVAL s 1 {k} 1 = 1; 2 1 2 EVAL s 1 {k} 1 = 1", "same number"},
	{counter, "lost", "1 0 1 INCRBY {k} 1 = 1; 2 2 3 INCRBY {k} 1 = 1", "same number"},
	{counter, "doubled", "1 0 1 INCRBY {k} 1 = 2", unexplained},
	{counter, "refused shows", "1 0 1 INCRBY {k} 1 = !; 2 2 3 GET {k} = 1", unexplained},
	{counter, "from the future", "2 0 1 GET {k} = 1; 1 2 3 INCRBY {k} 1 = ?", unexplained},
	{counter, "stale read", "1 0 1 INCRBY {k} 1 = 1; 2 2 3 GET {k} = nil", unseen},

	{sequence, "blocks", "1 0 1 SEQ.NEXT {k} COUNT 3 = 1; 2 2 3 SEQ.NEXT {k} COUNT 1 = 4", legal},
	{sequence, "overlap", "1 0 1 SEQ.NEXT {k} COUNT 3 = 1; 2 0 3 SEQ.NEXT {k} COUNT 2 = 3", "same number"},
	{sequence, "falling", "1 0 1 SEQ.NEXT {k} COUNT 1 = 2; 2 2 3 SEQ.NEXT {k} COUNT 1 = 1", unseen},

	{appends, "unknown, late", "1 0 1 RPUSH {k} a = ?; 2 2 3 RPUSH {k} b = 1; 3 8 9 LRANGE {k} = [b a]", legal},
	{appends, "uncertain overtaken", "1 0 1 RPUSH {k} a = ?; 1 2 3 RPUSH {k} b = 1; 3 8 9 LRANGE {k} = [b a]", overtaken},
	{appends, "uncertain after a read", "1 0 1 RPUSH {k} a = ?; 1 2 3 LLEN {k} = 0; 3 8 9 LRANGE {k} = [a]", overtaken},
	{appends, "lost", "1 0 1 RPUSH {k} a = 1; 3 8 9 LRANGE {k} = []", "lost"},
	{appends, "doubled", "1 0 1 RPUSH {k} a = ?; 3 8 9 LRANGE {k} = [a a]", "twice"},
	{appends, "refused shows", "1 0 1 RPUSH {k} a = !; 3 8 9 LRANGE {k} = [a]", refused},
	{appends, "invented", "3 8 9 LRANGE {k} = [a]", "never written"},
	{appends, "misplaced", "1 0 1 RPUSH {k} a = 2; 3 8 9 LRANGE {k} = [a]", "was told"},
	{appends, "forked", "1 0 1 RPUSH {k} a = ?; 2 0 1 RPUSH {k} b = ?; 3 2 3 LRANGE {k} = [b]; 3 8 9 LRANGE {k} = [a b]", "not the start"},
	{appends, "stale read", "1 0 1 RPUSH {k} a = 1; 2 2 3 LLEN {k} = 0; 3 8 9 LRANGE {k} = [a]", unseen},

	{once, "retried", "1 0 1 ONCE a RPUSH {k} a = ?; 4 2 3 LRANGE {k} = [a]; 2 4 5 ONCE a RPUSH {k} a = !; 3 6 7 ONCE a RPUSH {k} a = 1", legal},
	{once, "ran twice", "1 0 1 ONCE a RPUSH {k} a = ?; 2 2 3 ONCE a RPUSH {k} a = 1; 3 8 9 LRANGE {k} = [a a]", "twice"},
	{once, "another reply", "1 0 1 ONCE a RPUSH {k} a = 1; 2 2 3 ONCE a RPUSH {k} a = 2; 3 8 9 LRANGE {k} = [a]", "another reply"},

	{set, "unknown pop", "1 0 1 SADD {k} a = 1; 2 2 3 SPOP {k} = ?; 3 8 9 SMEMBERS {k} = []", legal},
	{set, "lost", "1 0 1 SADD {k} a = 1; 2 2 3 SPOP {k} = !; 3 8 9 SMEMBERS {k} = []", "gone"},
	{set, "popped and still there", "1 0 1 SADD {k} a = 1; 2 2 3 SPOP {k} = a; 3 8 9 SMEMBERS {k} = [a]", "twice"},

	{queue, "served while waiting", "2 0 5 BLPOP {k} = [{k} a]; 1 2 3 RPUSH {k} a = 1; 3 8 9 LRANGE {k} = []", legal},
	{queue, "delivered twice", "1 0 1 RPUSH {k} a = 1; 2 2 3 BLPOP {k} = [{k} a]; 3 2 3 BLPOP {k} = [{k} a]", "twice"},
	{queue, "out of order", "1 0 1 RPUSH {k} a = 1; 1 2 3 RPUSH {k} b = 2; 2 4 5 BLPOP {k} = [{k} b]; 3 8 9 LRANGE {k} = [a]", "passed over"},
	{queue, "timed out beside an item", "1 0 1 RPUSH {k} a = 1; 2 4 5 BLPOP {k} = nil; 3 8 9 LRANGE {k} = [a]", "passed over"},
	{queue, "put back", "1 0 1 RPUSH {k} a = 1; 4 2 3 BLPOP {k} = ?; 2 4 5 BLPOP {k} = nil; 3 8 9 LRANGE {k} = [a]", legal},
	{queue, "two put back by one", "1 0 1 RPUSH {k} a = 1; 5 0 1 RPUSH {k} b = 2; 4 2 3 BLPOP {k} = ?; 2 4 5 BLPOP {k} = nil; 3 8 9 LRANGE {k} = [a b]", "passed over"},
	{queue, "put back by a later pop", "1 0 1 RPUSH {k} a = 1; 2 2 3 BLPOP {k} = nil; 4 4 5 BLPOP {k} = ?; 3 8 9 LRANGE {k} = [a]", "passed over"},
	{queue, "unknown move", "1 0 1 RPUSH {k} a = 1; 2 2 3 BLMOVE {k} = ?; 3 8 9 LRANGE {k}:taken = [a]; 3 8 9 LRANGE {k} = []", legal},
	{queue, "lost in a move", "1 0 1 RPUSH {k} a = 1; 2 2 3 BLMOVE {k} = ?; 3 8 9 LRANGE {k}:taken = []; 3 8 9 LRANGE {k} = []", "neither"},
	{queue, "refused move shows", "1 0 1 RPUSH {k} a = ?; 2 2 3 BLMOVE {k} = !; 3 8 9 LRANGE {k}:taken = [a]; 3 8 9 LRANGE {k} = []", refused},

	{lock, "fenced", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 2 2 10 LOCK.ACQUIRE {k} 10 = 2; 1 11 12 LOCK.GUARD {k} 1 SET {k} 1 = -FENCED; 2 11 12 LOCK.GUARD {k} 2 SET {k} 1 = nil", legal},
	{lock, "released", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 1 2 3 LOCK.RELEASE {k} 1 = ?; 2 2 4 LOCK.ACQUIRE {k} 10 = 2", legal},
	{lock, "two holders", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 2 2 4 LOCK.ACQUIRE {k} 10 = 2", "while another held"},
	{lock, "one token twice", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 2 20 21 LOCK.ACQUIRE {k} 10 = 1", "twice"},
	{lock, "fenced early", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 1 2 3 LOCK.GUARD {k} 1 GET {k} = -FENCED", "early"},
	{lock, "not fenced", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 2 2 10 LOCK.ACQUIRE {k} 10 = 2; 1 11 12 LOCK.GUARD {k} 1 SET {k} 1 = nil", unseen},
	{lock, "lost update", "1 0 1 LOCK.ACQUIRE {k} 10 = 1; 1 2 3 LOCK.GUARD {k} 1 SET {k} 1 = 1", "someone else wrote"},

	{transfer, "unknown, late", "1 0 1 " + pay10 + " = ?; 2 2 3 MGET {k} = [nil nil nil]; 2 4 5 MGET {k} = [90 110 nil]; 3 8 9 LRANGE {k} = [a/10]", legal},
	{transfer, "aborted", "1 0 1 " + pay10 + " = nil; 3 8 9 LRANGE {k} = []", legal},
	{transfer, "aborted shows", "1 0 1 " + pay10 + " = nil; 3 8 9 LRANGE {k} = [a/10]", refused},
	{transfer, "refused shows", "1 0 1 " + pay10 + " = !; 3 8 9 LRANGE {k} = [a/10]", refused},
	{transfer, "lost", "1 0 1 " + pay10 + " = [OK OK 1]; 3 8 9 LRANGE {k} = []", "lost"},
	{transfer, "doubled", "1 0 1 " + pay10 + " = ?; 3 8 9 LRANGE {k} = [a/10 a/10]", "twice"},
	{transfer, "half seen", "1 0 1 " + pay10 + " = ?; 2 2 3 MGET {k} = [90 nil nil]; 3 8 9 LRANGE {k} = [a/10]", "total"},
	{transfer, "overdrawn", "2 2 3 MGET {k} = [-1 201 nil]; 3 8 9 LRANGE {k} = []", "negative"},
	{transfer, "missed watch", "1 0 1 " + pay10 + " = [OK OK 1]; 2 0 3 MULTI SET {k}:0 95 SET {k}:1 105 RPUSH {k} b/5 = [OK OK 2]; 3 8 9 LRANGE {k} = [a/10 b/5]", "had changed"},
	{transfer, "stale read", "1 0 1 " + pay10 + " = [OK OK 1]; 2 2 3 MGET {k} = [nil nil nil]; 3 8 9 LRANGE {k} = [a/10]", "did not hold"},
	{transfer, "recorded, not paid", "1 0 1 " + pay10 + " = ?; 3 8 9 LRANGE {k} = [a/10]; 3 8 9 MGET {k} = [nil nil nil]", "did not hold"},

	{group, "acknowledged", readA + "2 4 5 XACK {k} g 1-0 = 1; " + holdsA + upTo1, legal},
	{group, "unknown read, claimed", addA + "2 2 3 XREADGROUP {k} = ?; 3 4 5 XAUTOCLAIM {k} = [0-0 [[1-0 [v a]]] []]; 3 6 7 XACK {k} g 1-0 = ?; " + holdsA + upTo1, legal},
	{group, "pending and undelivered", readA + "1 4 5 XADD {k} * v b = 2-0; 9 20 21 XPENDING {k} = [[1-0]]; " + holdsAB + upTo1, legal},
	{group, "lost", addA + "9 20 21 XRANGE {k} = []; " + upTo0, "lost"},
	{group, "another ID", "1 0 1 XADD {k} * v a = 2-0; " + holdsA + upTo0, "was told"},
	{group, "IDs against time", "1 0 1 XADD {k} * v b = 2-0; 2 2 3 XADD {k} * v a = 1-0; " + holdsAB + upTo0, unseen},
	{group, "IDs fall", "1 0 1 XADD {k} * v a = 10-0; 1 2 3 XADD {k} * v b = 9-0; 9 20 21 XRANGE {k} = [[10-0 [v a]] [9-0 [v b]]]", "do not rise"},
	{group, "new twice", readA + "3 4 5 XREADGROUP {k} = [[{k} [[1-0 [v a]]]]]; " + holdsA + upTo1, "new twice"},
	{group, "invented", addA + "2 2 3 XREADGROUP {k} = [[{k} [[1-0 [v b]]]]]; " + holdsA + upTo1, "does not hold"},
	{group, "skipped", addAB + "2 4 5 XREADGROUP {k} = [[{k} [[2-0 [v b]]]]]; 9 20 21 XPENDING {k} = [[1-0] [2-0]]; " + holdsAB + upTo2, "to nobody"},
	{group, "timed out beside an entry", addA + "2 2 3 XREADGROUP {k} = nil; " + holdsA + upTo0, "passed over"},
	{group, "delivery forgotten", readA + holdsA + upTo0, "counts as new"},
	{group, "acknowledged twice", readA + "2 4 5 XACK {k} g 1-0 = 1; 3 4 5 XACK {k} g 1-0 = 1; " + holdsA + upTo1, "acknowledged twice"},
	{group, "acknowledged and pending", readA + "2 4 5 XACK {k} g 1-0 = 1; 9 20 21 XPENDING {k} = [[1-0]]; " + holdsA + upTo1, "still pending"},
	{group, "acknowledged and claimed", readA + "2 4 5 XACK {k} g 1-0 = 1; 3 6 7 XAUTOCLAIM {k} = [0-0 [[1-0 [v a]]] []]; " + holdsA + upTo1, "still pending"},
	{group, "refused acknowledgement shows", readA + "2 4 5 XACK {k} g 1-0 = !; " + holdsA + upTo1, "nobody acknowledged"},

	{pubsub, "cut short", joins + sendsAB + hearsA, legal},
	{pubsub, "unknown, never", joins + "1 2 3 PUBLISH {k} a = ?; 2 4 5 PUBLISH {k} b = 1" + hearsB, legal},
	{pubsub, "a stretch", joins + listABC + hearsB + hearsC, legal},
	{pubsub, "gap", joins + sendsAB + hearsB, "missed"},
	{pubsub, "gap at the end", joins + sendsAB + hearsA + "; 5 10 11 UNSUBSCRIBE {k} = [unsubscribe {k} 0]", "missed"},
	{pubsub, "gap in the list", joins + listABC + hearsA + hearsC, "in the list"},
	{pubsub, "not in the list", joins + "1 2 3 MULTI RPUSH {k} a = ?" + hearsA, "in the list"},
	{pubsub, "repeat", joins + sendsAB + hearsA + hearsA, "twice"},
	{pubsub, "refused shows", joins + "1 2 3 PUBLISH {k} a = !" + hearsA, refused},
	{pubsub, "against time", joins + sendsAB + hearsB + hearsA, unseen},
	{pubsub, "from before", "1 0 1 PUBLISH {k} a = 0; 5 2 3 SUBSCRIBE {k} = [subscribe {k} 1]" + hearsA, unseen},
	{pubsub, "two orders", joins + "1 2 3 PUBLISH {k} a = ?; 2 2 3 PUBLISH {k} b = ?; 6 0 1 SUBSCRIBE {k} = [subscribe {k} 1]; 6 9 9 (push) {k} = [message {k} b]; 6 9 9 (push) {k} = [message {k} a]" + hearsA + hearsB, "one order"},
	{pubsub, "a gap that another heard", joins + "1 2 3 PUBLISH {k} a = ?; 2 2 3 PUBLISH {k} b = ?; 3 2 3 PUBLISH {k} c = ?; 6 0 1 SUBSCRIBE {k} = [subscribe {k} 1]; 6 9 9 (push) {k} = [message {k} a]; 6 9 9 (push) {k} = [message {k} c]" + hearsA + hearsB, "one order"},
}

func TestCheckers(t *testing.T) {
	for _, h := range histories {
		t.Run(h.workload.Name+"/"+h.name, func(t *testing.T) {
			ops := read(h.lines)
			violation := h.workload.Verify(ops)
			if violation == nil {
				if h.want != legal {
					t.Fatalf("passed, want %q", h.want)
				}
				return
			}
			if h.want == legal || !strings.Contains(violation.Reason, h.want) {
				t.Fatalf("got %s\nwant %q", violation, h.want)
			}
			path := filepath.Join(t.TempDir(), "picture.html")
			if err := violation.Draw(path, ops, []history.Event{{Text: "kill n1"}}); err != nil {
				t.Fatal(err)
			}
			if page, _ := os.ReadFile(path); !strings.Contains(string(page), "kill n1") {
				t.Error("the picture lacks the fault")
			}
		})
	}
}

func TestEveryWorkloadHasABadHistory(t *testing.T) {
	var covered []string
	for _, h := range histories {
		if h.want != legal {
			covered = append(covered, h.workload.Name)
		}
	}
	for _, w := range All {
		if !slices.Contains(covered, w.Name) {
			t.Errorf("%s has none", w.Name)
		}
	}
}
