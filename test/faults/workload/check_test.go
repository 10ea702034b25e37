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
// A reply is a number, a word, nil, [a b], -ERROR, ? for an unknown outcome, or !
// for a refusal.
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
		for item := range strings.FieldsSeq(strings.Trim(text, "[]")) {
			list.Items = append(list.Items, readReply(item))
		}
		return list
	case strings.ContainsAny(text[:1], "-?!"):
		return client.Value{Kind: client.KindError, Text: text[1:]}
	case strings.ContainsAny(text[:1], "0123456789"):
		return client.Value{Kind: client.KindInt, Int: parse(text)}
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
