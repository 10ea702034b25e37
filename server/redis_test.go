//go:build redis

package server

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// startRedis returns the path of a real server's socket.
func startRedis(t *testing.T, password string) string {
	path := filepath.Join(t.TempDir(), "s")
	redis := exec.CommandContext(t.Context(), "redis-server", "--port", "0", "--unixsocket", path, "--save", "", "--requirepass", password)
	redis.Dir = filepath.Dir(path)
	if err := redis.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = redis.Wait() })
	eventually(t, "Redis listens", func() bool {
		conn, err := net.Dial("unix", path)
		return err == nil && conn.Close() == nil
	})
	return path
}

// compare sends each input on a connection of its own, to both servers.
func compare(t *testing.T, password string, inputs ...string) {
	f, redis := start(t, Config{Password: password}, newBackend()), startRedis(t, password)
	for _, input := range inputs {
		var answers []string
		for _, c := range []*rawClient{f.dial(), dial(t, "unix", redis)} {
			c.send(input + "\r\nQUIT\r\n")
			answers = append(answers, c.rest())
		}
		if answers[0] != answers[1] {
			t.Errorf("%.200q:\nwe say     %q\nRedis says %q", input, answers[0], answers[1])
		}
	}
}

func TestSameAsRedis(t *testing.T) {
	long := strings.Repeat("x", 150)
	compare(t, "",
		"PING", "PING a", "PING a b", "ECHO", "QUIT now", "NOPE", `NOPE "a\r\nb" "c\x00d"`, long+" a "+long+" b",
		"SELECT 15", "SELECT 16", "SELECT -1", "SELECT 01", "SELECT x", "SELECT 4294967296",
		"AUTH", "AUTH a", "AUTH default a", "AUTH other a", "AUTH a b c",
		"HELLO 1", "HELLO 4", "HELLO x", "HELLO 3 AUTH a", "HELLO 3 SETNAME", "HELLO 3 AUTH other a", "HELLO 2 SETNAME 'a b'",
		"CLIENT", "CLIENT nope", "CLIENT "+long, "CLIENT ID 1", "CLIENT SETNAME 'a b'", "CLIENT SETNAME é",
		"CLIENT SETNAME a\nCLIENT GETNAME\nCLIENT SETNAME ''\nCLIENT GETNAME",
		"READONLY", "ASKING", "CLUSTER INFO", "CLUSTER SLOTS", "INFO nope", "INFO cluster",
		"CONFIG", "CONFIG GET", "CONFIG GET nope", "CONFIG GET save", "CONFIG GET DATA*", "CONFIG GET timeout timeout",
		"COMMAND nope", "COMMAND COUNT 1", "COMMAND INFO nope", "COMMAND DOCS nope",
		"COMMAND LIST x", "COMMAND LIST FILTERBY a b", "COMMAND LIST FILTERBY MODULE a", "COMMAND LIST FILTERBY PATTERN HGETA*",
		"COMMAND GETKEYS nope a", "COMMAND GETKEYS ping a", "COMMAND GETKEYS get a b", "COMMAND GETKEYS mset a 1 b 2",
		"COMMAND GETKEYS zunionstore d 2 a b", "COMMAND GETKEYS zunionstore d 3 a b", "COMMAND GETKEYS blmove a b LEFT LEFT 0",
		"CLIENT REPLY SKIP\nCLIENT REPLY SKIP\nECHO a\nECHO b", "CLIENT REPLY OFF\nCLIENT REPLY SKIP\nPING\nPING\nCLIENT REPLY ON",
		"CLIENT REPLY SKIP\nMULTI\nPING\nEXEC", "CLIENT REPLY OFF\nRESET", "MULTI\nPING", "EXEC x", "SUBSCRIBE a\nEXEC\nMULTI\nNOPE\nGET",
		`ECHO "\x41\xZ1\n\a\"\\\q"`, `ECHO 'it\'s \n'`, `ECHO a"b c"`, `ECHO "a"b`, `ECHO "a`, "ECHO it's", "\vECHO\ta\vb", "$4 PING",
		"*0", "*-1", "*x", "*01", "*2147483648", "PING\r\n*1\r\n:1", "*1\r\n$-1", "*1\r\n$x", "*1\r\n$536870913",
	)
}

func TestSameAsRedisBeforeAuth(t *testing.T) {
	compare(t, "sesame",
		"PING", "GET k", "GET", "NOPE", "CLIENT nope", "SELECT 1", "HELLO 4", "AUTH wrong", "AUTH other sesame",
		"AUTH sesame\nPING", "AUTH default sesame\nAUTH wrong\nPING", "HELLO 3 AUTH default wrong\nPING",
		"EXEC", "MULTI", "RESET", "AUTH sesame\nRESET\nPING", "*11", "*1\r\n$16385",
	)
}

// redis-cli builds its help from COMMAND DOCS, and aborts on a shape that it does not expect.
func TestRedisCLIReadsTheDocs(t *testing.T) {
	host, port, _ := net.SplitHostPort(start(t, Config{}, newBackend()).addr)
	for _, protocol := range []string{"-2", "-3"} {
		cli := exec.CommandContext(t.Context(), "redis-cli", "-h", host, "-p", port, protocol)
		cli.Stdin = strings.NewReader("help raft join\nhelp zadd\n")
		out, err := cli.CombinedOutput()
		for _, want := range []string{"id peeraddr", "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]"} {
			if err != nil || !strings.Contains(string(out), want) {
				t.Errorf("redis-cli %s: got %q, %v; want %q in it", protocol, out, err, want)
			}
		}
	}
}
