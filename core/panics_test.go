package core

import (
	"fmt"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/store"
)

func TestAPanicIsReportedWithoutArguments(t *testing.T) {
	explode := func(_ *store.View, args []string, _ *reply.Writer) error {
		if n, err := parseInt(args[1]); err == nil {
			_ = args[n]
		}
		panic("cannot take " + args[1])
	}
	table["explode"] = &group("generic", []spec{{Name: "explode", Arity: 2, Read: explode}})[0]
	defer delete(table, "explode")

	s, failed := newSession(t), "!"+errPanicked.Error()
	var reports []Panic
	s.OnPanic(func(p Panic) { reports = append(reports, p) })
	s.play("EXPLODE 987654321 -> "+failed, "ONCE id EXPLODE secret -> "+failed, "ONCE id EXPLODE secret -> "+failed, "GET -> !"+errArity([]string{"get"}).Error())
	if got := s.readAfter(0, "EXPLODE secret"); got != failed || len(reports) != 3 {
		t.Fatalf("a read gives %s; the reports are %v", got, reports)
	}
	for _, p := range reports {
		if text := fmt.Sprint(p); p.Command != "explode" || !strings.Contains(p.Stack, "panics_test.go") ||
			strings.Contains(text, "secret") || strings.Contains(text, "987654321") {
			t.Errorf("the report is %s", text)
		}
	}
	if cause := reports[0].Cause; cause != "runtime error: index out of range" {
		t.Errorf("the cause is %q", cause)
	}
}
