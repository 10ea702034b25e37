package migrate

import (
	"net"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	for _, c := range []struct {
		text, password string
		want           URL
	}{
		{"redis://host", "", URL{Addr: "host:6379"}},
		{" REDISS://host:7/ \n", "", URL{Addr: "host:7", TLS: true}},
		{"host:7/0", "given", URL{Addr: "host:7", Password: "given", DB: new(0)}},
		{"redis://[::1]/20", "", URL{Addr: "[::1]:6379", DB: new(20)}},
		{"redis://:own@host", "given", URL{Addr: "host:6379", Password: "own"}},
		{"redis://word@host", "", URL{Addr: "host:6379", Password: "word"}},
		{"redis://word@host", "given", URL{Addr: "host:6379", User: "word", Password: "given"}},
		{"redis://a%3Ab:p%40+%2f@host", "", URL{Addr: "host:6379", User: "a:b", Password: "p@+/"}},
		{"redis://ann:a/b?c#d@e:100%@host/2", "", URL{Addr: "host:6379", User: "ann", Password: "a/b?c#d@e:100%", DB: new(2)}},
	} {
		if got, err := ParseURL(c.text, c.password); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("ParseURL(%q, %q) = %+v, %v", c.text, c.password, got, err)
		}
	}
	for _, text := range []string{
		"", "redis://", "http://:secret@host", "redis://:secret@", "redis://ann:secret", "redis://host:0", "redis://host:65536",
		"redis://host/secret", "redis://host/-1", "redis://host?password=secret",
	} {
		if _, err := ParseURL(text, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseURL(%q) gave the error %v", text, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("rediss://ann:p%40@host:7/2")
	f.Fuzz(func(t *testing.T, text string) {
		u, err := ParseURL(text, "")
		if _, port, _ := net.SplitHostPort(u.Addr); err == nil && (strings.Contains(u.Addr+port, "@") || u.DB != nil && *u.DB < 0) {
			t.Errorf("ParseURL(%q) = %+v", text, u)
		}
	})
}

func TestRecentNamesAreRememberedInBoundedMemory(t *testing.T) {
	seen := newRecentNames()
	const count = 2*recentPerGeneration + 5
	for i := range count {
		if seen.repeats(strconv.Itoa(i)) {
			t.Fatalf("%d is new", i)
		}
	}
	if !seen.repeats(strconv.Itoa(count-1)) || !seen.repeats(strconv.Itoa(count-recentPerGeneration)) {
		t.Error("a recent name is forgotten")
	}
	if seen.repeats("0") {
		t.Error("the oldest name is still kept")
	}
}
