package resp

import (
	"bytes"
	"math"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/wire"
)

func renderAll(dst, replies []byte, protocol Protocol) ([]byte, error) {
	r := wire.NewReader(replies)
	for r.More() {
		dst = RenderNext(dst, &r, protocol)
	}
	return dst, r.Err()
}

func TestRender(t *testing.T) {
	type writer = *reply.Writer
	for _, c := range []struct {
		write        func(writer)
		resp2, resp3 string // resp3 is empty if it is the same
	}{
		{func(w writer) { w.OK(); w.Int(-12) }, "+OK\r\n:-12\r\n", ""},
		{func(w writer) { w.Error("ERR a\r\n+b"); w.Status("c\nd") }, "-ERR a  +b\r\n+c d\r\n", ""},
		{func(w writer) { w.BulkString("a\r\n"); w.Bulk(nil) }, "$3\r\na\r\n\r\n$0\r\n\r\n", ""},
		{func(w writer) { w.Double(0.1); w.Double(math.Inf(-1)) }, "$3\r\n0.1\r\n$4\r\n-inf\r\n", ",0.1\r\n,-inf\r\n"},
		{func(w writer) { w.Verbatim("hi") }, "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n"},
		{func(w writer) { w.Null(); w.NullArray() }, "$-1\r\n*-1\r\n", "_\r\n_\r\n"},
		{func(w writer) { w.Array(2); w.Array(0); w.Set(1); w.Int(1) }, "*2\r\n*0\r\n*1\r\n:1\r\n", "*2\r\n*0\r\n~1\r\n:1\r\n"},
		{func(w writer) { w.Map(1); w.Int(1); w.Int(2) }, "*2\r\n:1\r\n:2\r\n", "%1\r\n:1\r\n:2\r\n"},
		{func(w writer) { w.SetLen(w.Open(reply.Keyed), 1); w.Int(1); w.Int(2) }, "*1\r\n*2\r\n:1\r\n:2\r\n", "%1\r\n:1\r\n:2\r\n"},
		{
			func(w writer) {
				w.Pairs(2)
				w.Int(1)
				w.Array(1)
				w.Int(2)
				w.Int(3)
				w.Int(4)
			},
			"*4\r\n:1\r\n*1\r\n:2\r\n:3\r\n:4\r\n", "*2\r\n*2\r\n:1\r\n*1\r\n:2\r\n*2\r\n:3\r\n:4\r\n",
		},
	} {
		if c.resp3 == "" {
			c.resp3 = c.resp2
		}
		var w reply.Writer
		c.write(&w)
		for protocol, want := range map[Protocol]string{RESP2: c.resp2, RESP3: c.resp3} {
			got, err := renderAll([]byte("before"), w.Buf, protocol)
			if string(got) != "before"+want || err != nil {
				t.Errorf("RESP%d: got %q, %v; want %q", protocol, got, err, want)
			}
			if n := testing.AllocsPerRun(10, func() { _, _ = renderAll(got[:0], w.Buf, protocol) }); n > 0 && want[0] != '-' {
				t.Errorf("RESP%d: %q takes %v allocations", protocol, want, n)
			}
		}
	}
}

func TestRenderReportsACutReply(t *testing.T) {
	var w reply.Writer
	w.Map(math.MaxInt32)
	w.BulkString("key")
	for size := 1; size <= len(w.Buf); size++ {
		if got, err := renderAll(nil, w.Buf[:size], RESP3); err == nil {
			t.Errorf("%d bytes render as %q", size, got)
		}
	}
}

func TestAFilledPushEqualsOneRenderedWhole(t *testing.T) {
	const payload = "ten bytes or more\r\n"
	for _, protocol := range []Protocol{RESP2, RESP3} {
		push := func(last string) []byte {
			var w reply.Writer
			w.Array(2)
			w.BulkString("message")
			w.BulkString(last)
			return RenderPush([]byte("before"), w.Buf, protocol)
		}
		parts := FillLastBulk(push(""), payload)
		if got, want := bytes.Join(parts[:], nil), push(payload); !bytes.Equal(got, want) {
			t.Errorf("RESP%d: got %q, want %q", protocol, got, want)
		}
	}
}
