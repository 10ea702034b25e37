//go:build redis

package conformance

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/server/client"
	"holdfast/test/conformance/target"
)

func asker(t *testing.T, start target.Starter) func(args ...string) client.Value {
	conn, err := client.Dial(t.Context(), start(t, "").Addr, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return func(args ...string) client.Value {
		answer, err := conn.Do(t.Context(), args...)
		if _, isReply := errors.AsType[client.Error](err); err != nil && !isReply {
			t.Fatal(err)
		}
		return answer
	}
}

// sharedCommands returns the commands and subcommands that Redis has too.
func sharedCommands(redis func(...string) client.Value) (shared []command.Info) {
	for _, parent := range core.Commands() {
		for _, info := range append([]command.Info{*parent}, parent.Subcommands...) {
			if !redis("COMMAND", "INFO", info.Name).Items[0].IsNull() {
				shared = append(shared, info)
			}
		}
	}
	return shared
}

func TestCategoriesAreThoseOfRedis(t *testing.T) {
	const categories = 6 // in an entry of COMMAND INFO

	redis := asker(t, target.Redis)
	for _, info := range sharedCommands(redis) {
		var want []string
		for _, item := range redis("COMMAND", "INFO", info.Name).Items[0].Items[categories].Items {
			want = append(want, strings.TrimPrefix(item.Text, "@"))
		}
		if got := info.Categories().Names(); !slices.Equal(got, want) {
			t.Errorf("%s is in %v, want %v", info.Name, got, want)
		}
	}
}

// plainCall makes up arguments for a command. Each is the number of its position,
// but for a count of keys.
func plainCall(info command.Info) []string {
	args := strings.Split(info.Name, "|")
	count := max(info.Arity, -info.Arity)
	if info.Arity < 0 {
		count += 2
	}
	for len(args) < count {
		args = append(args, strconv.Itoa(len(args)))
	}
	if info.Keys.CountAt > 0 {
		args[info.Keys.CountAt] = "2"
	}
	return args
}

// Each argument in turn is the one to which a user has less than both rights.
func TestKeysNeedTheRightsThatTheyDoInRedis(t *testing.T) {
	redis, ours := asker(t, target.Redis), asker(t, target.Bare)
	var calls [][]string
	for _, info := range sharedCommands(redis) {
		if info.HasKeys() && info.Name != "bitfield" && !strings.HasPrefix(info.Name, "xread") && !strings.HasSuffix(info.Name, "rank") {
			calls = append(calls, plainCall(info))
		}
	}
	for _, line := range []string{
		"set 1 2 get", "bitfield 1 get u8 0", "bitfield 1 get u8 0 incrby u8 0 1", "sort 1 limit 0 1 store 6", "zrank 1 2", "zrevrank 1 2",
		"xread count 1 streams 4 5 0 0", "xreadgroup group g c streams 5 6 0 0",
	} {
		calls = append(calls, strings.Fields(line))
	}
	for position := 1; position <= 7; position++ {
		weak := strconv.Itoa(position)
		for _, rule := range []string{"on", "%R~" + weak, "%W~" + weak} {
			rules := []string{"ACL", "SETUSER", "u", "reset", "+@all", "allchannels", "~[^" + weak + "]", rule}
			redis(rules...)
			ours(rules...)
			for _, call := range calls {
				dryRun := append([]string{"ACL", "DRYRUN", "u"}, call...)
				got, want := ours(dryRun...).Text, redis(dryRun...).Text
				if strings.TrimPrefix(got, "User u") != strings.TrimPrefix(want, "This user") {
					t.Errorf("%q with %q for key %s: %s, want %s", call, rule, weak, got, want)
				}
			}
		}
	}
}
