package core

import (
	"strings"
	"testing"

	"holdfast/core/topics"
)

// The events are those that Redis 7.0 published for the same commands.
func TestEventsOfCollections(t *testing.T) {
	a := newAudience(t)
	a.send(SetNotifications([]byte("KAn")))
	a.subscribe(1, topics.Pattern, "__key*")
	for _, step := range []string{
		"HSET h a 1 -> h new, h hset",
		"HMSET h b 2 -> h hset",
		"HSETNX h a 3 -> ",
		"HSETNX h c 3 -> h hset",
		"HINCRBY h a 1 -> h hincrby",
		"HINCRBYFLOAT h a 0.5 -> h hincrbyfloat",
		"HDEL h x -> ",
		"HDEL h a b c -> h hdel, h del",
		"LPUSHX l a -> ",
		"RPUSH l a b c d e f g h -> l new, l rpush",
		"LPUSHX l a -> l lpush",
		"LINSERT l AFTER x y -> ",
		"LINSERT l AFTER a y -> l linsert",
		"LSET l 0 z -> l lset",
		"LREM l 0 x -> ",
		"LREM l 0 y -> l lrem",
		"LTRIM l 0 -1 -> l ltrim",
		"LPOP l 0 -> ",
		"LPOP l -> l lpop",
		"RPOP l 1 -> l rpop",
		"BRPOP m l 0 -> l rpop",
		"LMPOP 1 l LEFT -> l lpop",
		"BLMPOP 0 1 l RIGHT COUNT 2 -> l rpop",
		"LMOVE l m LEFT RIGHT -> m new, m rpush, l lpop",
		"RPOPLPUSH l l -> l lpush, l rpop",
		"BRPOPLPUSH l m 0 -> m lpush, l rpop",
		"LTRIM m 1 0 -> m ltrim, m del",
		"LTRIM m 1 0 -> ",
		"SADD s a b -> s new, s sadd",
		"SADD s a -> ",
		"SREM s x -> ",
		"SUNIONSTORE t s -> t new, t sunionstore",
		"SMOVE s t a -> s srem",
		"SMOVE s s b -> ",
		"SMOVE s u b -> s srem, s del, u new, u sadd",
		"SINTERSTORE s t u -> s new, s sinterstore",
		"SDIFFSTORE s t u -> s sdiffstore",
		"SINTERSTORE s s u -> s del",
		"SINTERSTORE s s u -> ",
		"SPOP t 0 -> ",
		"SPOP t 2 -> t spop, t del",
		"SPOP u -> u spop, u del",
		"ZADD z XX 1 a -> ",
		"ZADD z 1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h -> z new, z zadd",
		"ZADD z 1 a -> ",
		"ZINCRBY z 0.5 a -> z zincr",
		"ZUNIONSTORE y 1 z -> y new, y zunionstore",
		"ZINTERSTORE y 1 z -> y zinterstore",
		"ZDIFFSTORE y 1 z -> y zdiffstore",
		"ZRANGESTORE y z 0 0 -> y zrangestore",
		"ZREMRANGEBYLEX y - + -> y zremrangebylex, y del",
		"ZREM z x -> ",
		"ZREM z a -> z zrem",
		"ZREMRANGEBYRANK z 0 0 -> z zremrangebyrank",
		"ZREMRANGEBYSCORE z 0 0 -> ",
		"ZREMRANGEBYSCORE z 3 3 -> z zremrangebyscore",
		"ZPOPMIN z 0 -> ",
		"ZPOPMIN z -> z zpopmin",
		"BZPOPMAX z 0 -> z zpopmax",
		"ZMPOP 1 z MAX -> z zpopmax",
		"BZMPOP 0 1 z MIN COUNT 5 -> z zpopmin, z del",
	} {
		line, want, _ := strings.Cut(step, " -> ")
		a.heard = nil
		a.do(line)
		if got := strings.ReplaceAll(strings.Join(a.heard, ", "), "1:__keyspace@0__:", ""); got != want {
			t.Errorf("%s: heard %q, want %q", line, got, want)
		}
	}
}
