package acl_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/core/acl"
)

func set(table *acl.Table, name string, rules ...string) (*acl.Table, error) {
	prepared, err := acl.Prepare(rules, core.Lookup)
	if err != nil {
		return nil, err
	}
	return table.Set(name, prepared, "")
}

func mustSet(t *testing.T, table *acl.Table, name string, rules ...string) *acl.Table {
	t.Helper()
	next, err := set(table, name, rules...)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

// Whatever the rules, they leave the old table alone, and make a user that its
// own description makes again, by ACL SETUSER and from a snapshot.
func FuzzRules(f *testing.F) {
	for _, seed := range []string{
		"on,>pw,~a*,%R~b,%W~b,&c,+@read,-get,+config|get,+select|1", "nopass,allkeys,allchannels,allcommands,-@admin,reset",
		"%R~*,%w~*", ">a,>b,<a,resetpass", "+config|,+|,-@,%,%~,#,!,(+get)", "+SELECT|\xff,~,&,,~\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := mustSet(t, acl.Initial, "u", "~k", "&c", "+get", ">pw")
		encodedBefore := before.Encode(0)
		after, err := set(before, "u", strings.Split(text, ",")...)
		if !bytes.Equal(before.Encode(0), encodedBefore) {
			t.Fatal("the old table has changed")
		}
		if err != nil {
			return
		}
		line := strings.Join(after.Find("u").Rules(), " ")
		if again := mustSet(t, acl.Initial, "u", strings.Split(line, " ")...).Find("u").Rules(); strings.Join(again, " ") != line {
			t.Fatalf("%q comes back as %q", line, again)
		}
		expectDecoded(t, acl.Initial, after)
		expectDecoded(t, before, after)
	})
}

func expectDecoded(t *testing.T, base, table *acl.Table) {
	t.Helper()
	decoded, err := base.Decode(table.Encode(base.Version()))
	if err != nil || !bytes.Equal(decoded.Encode(0), table.Encode(0)) || decoded.Bytes() != table.Bytes() {
		t.Fatalf("version %d, decoded onto %d, differs: %v", table.Version(), base.Version(), err)
	}
}

func FuzzDecode(f *testing.F) {
	table, _ := set(acl.Initial, "u", "on", ">pw", "~k", "+get")
	f.Add(table.Encode(0))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if decoded, err := acl.Initial.Decode(encoded); err == nil {
			expectDecoded(t, acl.Initial, decoded)
		}
	})
}

func TestAnyVersionCatchesUpWithAnyLater(t *testing.T) {
	history := []*acl.Table{acl.Initial}
	for _, line := range []string{"a on", "b ~k", "default >pw", "a +get", "a", "a off", "b"} {
		words, last := strings.Fields(line), history[len(history)-1]
		if len(words) > 1 {
			history = append(history, mustSet(t, last, words[0], words[1:]...))
		} else if next, deleted, err := last.Delete(words); err == nil && deleted == 1 {
			history = append(history, next)
		} else {
			t.Fatalf("deleting %s: %d, %v", line, deleted, err)
		}
	}
	for i, base := range history {
		for _, later := range history[i:] {
			expectDecoded(t, base, later)
		}
	}
	if _, err := history[len(history)-1].Caller(history[1].Find("a").ID()); !errors.Is(err, acl.ErrDeleted) {
		t.Errorf("the first user a, whose name a later one has, gives %v", err)
	}
}

func TestNoPasswordIsRepeated(t *testing.T) {
	for _, rule := range []string{"<sesame", "#sesame", "!sesame", "(>sesame)"} {
		if _, err := set(acl.Initial, "u", rule); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: %v", rule, err)
		}
	}
	if prepared, err := acl.Prepare([]string{">open sesame", "<open sesame"}, core.Lookup); err != nil || strings.Contains(fmt.Sprint(prepared), "sesame") {
		t.Errorf("prepared %q, %v", prepared, err)
	}
	// This one must not get as far as the log.
	if prepared, err := acl.Prepare([]string{"sesame"}, core.Lookup); err == nil {
		t.Errorf("prepared %q", prepared)
	}
}

func TestLimits(t *testing.T) {
	expectLimit := func(_ *acl.Table, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("got %v, want a limit", err)
		}
	}
	patterns := make([]string, 4000)
	for i := range patterns {
		patterns[i] = fmt.Sprintf("~%01000d", i)
	}
	expectLimit(set(acl.Initial, "u", "~"+strings.Repeat("k", 1024)))
	expectLimit(set(acl.Initial, "u", slices.Concat(patterns, patterns)...))
	table := mustSet(t, acl.Initial, "a", patterns...)
	expectDecoded(t, acl.Initial, table)
	expectLimit(set(table, "a", "+get"))
	for _, name := range []string{"b", "c", "d"} {
		table = mustSet(t, table, name, patterns...)
	}
	expectLimit(set(table, "e", patterns...))
}

func TestOnlyASCIILettersOfAFirstArgumentMayDifferInCase(t *testing.T) {
	u := mustSet(t, acl.Initial, "u", "allkeys", "+get|k\xff\u00e9").Find("u")
	for key, want := range map[string]bool{"K\xff\u00e9": true, "k\xfe\u00e9": false, "k\xff\u00c9": false, "\u212a\xff\u00e9": false} {
		if err := u.Check(core.Lookup([]byte("get")), []string{"get", key}); (err == nil) != want {
			t.Errorf("GET %q gives %v", key, err)
		}
	}
}
