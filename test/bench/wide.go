package main

import (
	"strings"
	"time"

	"holdfast/core/script"
)

var wideTable = table{name: "wide", labels: []string{"Work", "Beside"}, figures: comparisonHeadings, trials: trialsOf(wideWorkloads)}

const (
	unlockScript = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) else return 0 end`
	hugeKeys     = 100 // how many keys have values of 1 MiB
)

var (
	kibibyte, mebibyte = strings.Repeat("v", 1<<10), strings.Repeat("v", 1<<20)

	hset = "HSET hash field:" + randomNumber + " " + value
	sadd = "SADD set member:" + randomNumber
	push = "RPUSH list " + value
	xadd = "XADD stream * field " + value

	threeNodes = []rival{{name: "three plain nodes", start: startLeader}}
	redisTLS   = []rival{{name: "Redis with TLS", start: startRedisWithTLS}}
)

// As in redis-benchmark's own tests, a collection's commands go to one key.
var wideWorkloads = []workload{
	{name: "SET, 1 client", drive: repeat(set), clients: 1, prepare: loadStrings},
	{name: "GET, 1 client", drive: repeat(get), clients: 1, prepare: loadStrings},
	{name: "Strings: INCR", drive: repeat(incr)},
	{name: "Keys: EXPIRE", drive: repeat("EXPIRE " + anyKey + " 3600"), prepare: loadStrings},
	{name: "Bitmaps: BITFIELD INCRBY", drive: repeat("BITFIELD bits:" + randomNumber + " INCRBY u8 0 1")},
	{name: "Hashes: HSET", drive: repeat(hset)},
	{name: "Lists: RPUSH", drive: repeat(push)},
	{name: "Lists: LRANGE of 100", drive: repeat("LRANGE list 0 99"), prepare: loadWith(100, push)},
	{name: "Sets: SADD", drive: repeat(sadd)},
	{name: "Sorted sets: ZADD", drive: repeat(zadd)},
	{name: "Sorted sets: ZRANGE of 100", drive: repeat("ZRANGE zset 0 99"), prepare: loadWith(keyCount, zadd)},
	{name: "Streams: XADD", drive: repeat(xadd)},
	{name: "SEQ.NEXT", drive: repeat("SEQ.NEXT ids"), rivals: redisDoing("INCR ids")},
	{name: "CL.THROTTLE", drive: repeat("CL.THROTTLE user:" + randomNumber + " 15 30 60"), rivals: redisDoing(incr)},
	{name: "Lock and release, a lock each", drive: cycleLocks(50)},
	{name: "Lock and release, one lock", drive: cycleLocks(1)},

	{name: "MULTI, SET, INCR, EXEC", drive: clients(inTurn("MULTI;" + set + ";" + incr + ";EXEC")), prepare: loadStrings},
	{name: "Script: EVALSHA of unlock", drive: repeat("EVALSHA " + script.SHA(unlockScript) + " 1 " + anyKey + " " + value), prepare: loadUnlockScript},
	{name: "Hand-overs: BLPOP, then RPUSH, of 10 items", drive: clients(inTurn("BLPOP list 0", push)), prepare: loadWith(10, push)},
	{name: "PUBLISH, 5 clients, to 100 subscribers each", drive: clients(fanOut(100)), clients: 5},
	{name: "Mixed: 90% GET, 10% SET", drive: clients(mixed(0.1)), prepare: loadStrings},
	{name: "Mixed: 50% GET, 50% SET", drive: clients(mixed(0.5)), prepare: loadStrings},

	{name: "SET of 1 KiB", drive: repeat("SET " + anyKey + " " + kibibyte)},
	{name: "GET of 1 KiB", drive: repeat(get), prepare: loadWith(keyCount, "SET "+anyKey+" "+kibibyte)},
	{name: "SET of 1 MiB, 4 clients", drive: repeat("SET " + anyKey + " " + mebibyte), clients: 4, keys: hugeKeys},
	{name: "GET of 1 MiB, 4 clients", drive: repeat(get), clients: 4, keys: hugeKeys, prepare: loadWith(hugeKeys, "SET "+anyKey+" "+mebibyte)},

	// redis-benchmark would time the connecting too.
	{name: "SET, 1,000 clients", drive: clients(inTurn(set)), clients: 1000, prepare: loadStrings},
	{name: "GET, 1,000 clients", drive: clients(inTurn(get)), clients: 1000, prepare: loadStrings},
	{name: "SET, 10,000 clients", drive: clients(inTurn(set)), clients: 10_000, duration: time.Second, prepare: admitCrowd},
	{name: "GET, 10,000 clients", drive: clients(inTurn(get)), clients: 10_000, duration: time.Second, prepare: admitCrowd},

	{name: "SET, five nodes", drive: repeat(set), start: startLeaderOfFive, prepare: loadStrings, rivals: threeNodes},
	{name: "GET, five nodes", drive: repeat(get), start: startLeaderOfFive, prepare: loadStrings, rivals: threeNodes},
	{name: "SET, TLS", drive: clients(inTurn(set)), start: startLeaderWithTLS, prepare: loadStrings, rivals: redisTLS},
	{name: "GET, TLS", drive: clients(inTurn(get)), start: startLeaderWithTLS, prepare: loadStrings, rivals: redisTLS},
	{name: "SET, 1 ms between nodes", drive: repeat(set), start: startDistantLeader, prepare: loadStrings, rivals: threeNodes},
	{name: "GET, 1 ms between nodes", drive: repeat(get), start: startDistantLeader, prepare: loadStrings, rivals: threeNodes},
}

// redisDoing is the rival for a command that Redis lacks.
func redisDoing(command string) []rival {
	return []rival{{name: "Redis's " + strings.Fields(command)[0], start: startRedis, drive: repeat(command)}}
}

// loadWith sends a command for each number below count.
func loadWith(count int, command string) func(target) {
	return func(store target) {
		store.load(count, func(i int) []string { return strings.Split(strings.ReplaceAll(command, randomNumber, padded(i)), " ") })
	}
}

func loadUnlockScript(store target) {
	loadStrings(store)
	store.do("SCRIPT", "LOAD", unlockScript)
}

// admitCrowd leaves room above 10,000 clients, the default limit of both stores, for a connection that is still closing.
func admitCrowd(store target) {
	loadStrings(store)
	store.do("CONFIG", "SET", "maxclients", "10100")
}
