//go:build redis

package runbooks

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

const migrationPage = "docs/migration.md"

func fillWithEveryKind(redis store) {
	redis.run(`
		SET plain 12
		SET brief x EX 36000
		HSET hash a 1 b 2
		EXPIRE hash 72000
		RPUSH list a b a
		SADD set 1 2 x
		ZADD zset inf top -inf bottom 0.1 tenth 5e-324 least 1.7976931348623157e308 most 9007199254740993 odd
		XGROUP CREATE never g $ MKSTREAM
		XADD emptied MAXLEN 0 7-7 a b
		XADD last 18446744073709551615-18446744073709551615 a b
		XADD trimmed 1-1 a b
		XADD trimmed 2-1 a b a c
		XGROUP CREATE trimmed g 0
		XREADGROUP GROUP g ann STREAMS trimmed >
		XTRIM trimmed MAXLEN 1
		XADD holes 1-1 a b
		XADD holes 2-1 c d
		XADD holes 3-1 e f
		XADD holes 4-1 g h
		XGROUP CREATE holes - 0
		XGROUP CREATE holes late 2-5
		XGROUP CREATECONSUMER holes late idle
		XREADGROUP GROUP - ann STREAMS holes >
		XCLAIM holes - bob 0 2-1 IDLE 18000000 RETRYCOUNT 7
		XDEL holes 1-1 3-1 4-1
		XSETID holes 9-9 ENTRIESADDED 40
		SELECT 15
		SET plain other
		SELECT 0`)
	redis.do("SET", "", "")
	redis.do("HSET", "\x00\xff\r\n", "\r\n", "\x00", "", "")
	redis.do("EVAL", `
		for i = 1, 1200 do redis.call('SET', 'small:' .. i, i) end
		local pad = string.rep('\255', 500)
		for i = 1, 5000 do
			redis.call('RPUSH', 'big:list', i .. pad)
			redis.call('SADD', 'big:set', i .. pad)
			redis.call('HSET', 'big:hash', i, pad)
			redis.call('ZADD', 'big:zset', i / 7, i .. pad)
			redis.call('XADD', 'big:stream', i .. '-0', 'f', pad)
			redis.call('APPEND', 'big:string', i .. pad)
		end`, "0")
	redis.run(`
		EXPIRE big:list 36000
		XGROUP CREATE big:stream all 0
		XGROUP CREATE big:stream some 4000
		XREADGROUP GROUP all ann COUNT 4990 STREAMS big:stream >
		XREADGROUP GROUP some bob COUNT 10 STREAMS big:stream >
		XCLAIM big:stream all bob 0 3000-0 IDLE 18000000 RETRYCOUNT 3
		XTRIM big:stream MINID 2000
		XDEL big:stream 4005-0 4500-0`)
}

func TestImportFromRedisAndExportAgain(t *testing.T) {
	t.Parallel()
	site, first, second := Form(t), startRedis(t), startRedis(t)
	site.Alias("redis1:6379", first.addr)
	site.Alias("redis2:6379", second.addr)
	if err := os.WriteFile(filepath.Join(site.Host("db1").Home, "redis-password"), []byte(redisPassword+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	fillWithEveryKind(first)
	want := first.contents()

	site.Take(page.Find(t, migrationPage, "Import from Redis").Steps()...)
	holdfast := storeOf(t, site.Host("db2").Node)
	requireSame(t, holdfast.contents(), want)

	holdfast.do("SEQ.NEXT", "orders", "COUNT", "41")
	site.Take(page.Find(t, migrationPage, "Export to Redis").Steps()...)
	second.expect("INCR orders", "(integer) 42")
	second.do("DEL", "orders")
	requireSame(t, second.contents(), want)
}

func TestMigrationNamesWhatItCannotCopy(t *testing.T) {
	t.Parallel()
	node, redis := harness.Start(t, 1).Nodes[0], startRedis(t, "--databases", "32")
	holdfast, in := storeOf(t, node), []string{"import", redis.url(), "--addr", node.Addr}
	holdfast.run("SET text mine\nSET list mine")
	redis.run("SET text theirs\nRPUSH list theirs\nSADD fresh x\nSELECT 20")
	redis.do("SET", "far\x1b\n", "away")
	redis.do("SELECT", "0")

	expectRun(t, in, 1, `key "text" of database 0`, `key "list" of database 0`, `key "far\x1b\n" of database 20`, "Copied 1 key ")
	holdfast.expect("MGET text list", "1) \"mine\"\n2) \"mine\"")
	holdfast.expect("DBSIZE", "(integer) 3")
	expectRun(t, []string{"import", redis.url() + "/0", "--addr", node.Addr, "--overwrite"}, 0, "Copied 3 keys", "Database 20")
	requireSame(t, holdfast.contents(), redis.contents())
	expectRun(t, []string{"import", redis.url() + "/20", "--addr", node.Addr, "--db", "4"}, 0, "Copied 1 key ")
	holdfast.run("SELECT 4")
	holdfast.expect("DBSIZE", "(integer) 1")
	holdfast.run("FLUSHALL\nSELECT 0")

	redis.run("ACL SETUSER reader on >s3cret ~list ~fresh +@read +@connection +@transaction +info +time -memory")
	expectRun(t, []string{"import", "redis://reader:s3cret@" + redis.addr + "/0", "--addr", node.Addr}, 1, `key "text"`, "NOPERM", "Copied 2 keys")

	redis.do("SET", "huge", strings.Repeat("x", 8<<20))
	holdfast.run("SET huge old\nCONFIG SET maxmemory 4mb")
	expectRun(t, append(in, "--overwrite"), 1, `no room for key "huge"`, "OOM")
	holdfast.expect("KEYS huge*", `1) "huge"`)
	holdfast.expect("GET huge", `"old"`)
}

func TestExportOfSequences(t *testing.T) {
	t.Parallel()
	node, redis := harness.Start(t, 1).Nodes[0], startRedis(t)
	holdfast := storeOf(t, node)
	holdfast.run(`
		SEQ.CREATE unused START 100 STEP 5
		SEQ.CREATE timed TIME
		SEQ.NEXT both
		SET both key
		SEQ.NEXT behind
		SELECT 3
		SEQ.NEXT alone
		LOCK.ACQUIRE job 600000
		SELECT 0`)
	id, _ := strconv.ParseInt(holdfast.do("SEQ.NEXT", "timed").Text, 10, 64)
	redis.do("SET", "behind", "9")
	expectRun(t, []string{"export", redis.url(), "--addr", node.Addr, "--overwrite"}, 1,
		`sequence "both" of database 0: a key has`, `sequence "behind"`, "STEP 5", `Lock "job" of database 3`, "1 key and 3 sequences")
	redis.expect("MGET both behind", "1) \"key\"\n2) \"9\"")
	redis.expect("INCR unused", "(integer) 100")
	redis.expect("INCR timed", "(integer) "+strconv.FormatInt(id+1, 10))
	redis.do("SELECT", "3")
	redis.expect("INCR alone", "(integer) 2")
}

func TestMigrationRefusals(t *testing.T) {
	t.Parallel()
	node, redis := harness.Start(t, 1).Nodes[0], startRedis(t)
	settings := filepath.Join(t.TempDir(), "sentinel.conf")
	if err := os.WriteFile(settings, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	shard := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(harness.Ports(t)))
	for url, cause := range map[string]string{
		"redis://" + node.Addr: "the same server",
		shard.url():            "Redis Cluster",
		startRedis(t, settings, "--sentinel").url(): "is a Sentinel",
		"redis://" + redis.addr:                     "needs a password",
		"redis://:s3cret@" + redis.addr:             "refused the password",
		"redis://:s3cret@" + node.Addr:              "refused the login",
	} {
		expectRun(t, []string{"import", url, "--addr", node.Addr}, 1, cause)
	}
	expectRun(t, []string{"export", shard.url(), "--addr", node.Addr}, 1, "Redis Cluster")
	expectRun(t, []string{"import", redis.url(), redis.url(), "--addr", node.Addr}, 2, "unexpected argument")
	expectRun(t, []string{"import", redis.url(), "--addr", node.Addr, "--db", "1"}, 2, "--db")
}
