package core

import (
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/topics"
	"holdfast/core/wire"
)

// A script pays for the arguments and the reply of each command, and for what
// the handler adds to reply.Writer.Steps. This file has the rest: work that grows
// with the data and may show in neither, so that a loop could repeat it for hours.
// The estimates are in the same steps, of about 4 ns.

const (
	stepsPerName     = 32
	stepsPerMessage  = 128
	stepsPerClaim    = 640 // XAUTOCLAIM looks at ten entries for each that it may take
	stepsPerScored   = 192 // of a member that ZUNION puts in order, beyond its bytes
	stepsPerDelivery = 224
)

// stepsOverData estimates, before a command runs, the most that it could have to go through.
func stepsOverData(v *store.View, c chain, args []string) int {
	args = c.innermost(args)
	switch spec := c[len(c)-1]; spec.Name {
	case "bitcount", "bitpos":
		if len(args) < 4 {
			return sizeOf(v, args[1]) / 16
		}
		return min(sizeOf(v, args[1]), spanOf(args)) / 16
	case "lrem", "lpos", "linsert":
		return sizeOf(v, args[1]) / 16
	case "xpending":
		return sizeOf(v, args[1])/256 + stepsOverPending(v, args)
	case "xinfo|consumers", "xinfo|groups", "xinfo|stream":
		return totalSizeOf(v, args[1:min(len(args), 3)]) / 256
	case "xautoclaim":
		a, _ := parseAutoClaim(args, v.Now())
		size := sizeOf(v, args[1])
		return min(size, stepsPerClaim*int(min(a.count, int64(size))))
	case "sinter", "sintercard", "sinterstore", "zinter", "zintercard", "zinterstore":
		return smallestSizeOf(v, inputsOf(spec, args)) * len(args)
	case "sunion", "sunionstore", "sdiff", "sdiffstore", "zdiff", "zdiffstore":
		return 2 * totalSizeOf(v, inputsOf(spec, args))
	case "zunion", "zunionstore":
		inputs := inputsOf(spec, args)
		return 2*totalSizeOf(v, inputs) + stepsPerScored*totalMembersOf(v, inputs)
	case "sort", "sort_ro":
		return sizeOf(v, args[1]) * len(args)
	case "keys":
		keys, _ := v.Count(v.DB())
		return stepsPerName * keys
	case "scan":
		keys, _ := v.Count(v.DB())
		return stepsPerName * min(keys, scanCountOf(args))
	case "hscan", "sscan", "zscan":
		return min(sizeOf(v, args[1]), stepsPerName*scanCountOf(args))
	case "lock.list", "seq.list", "pubsub|channels", "pubsub|shardchannels":
		return int(v.NamesBytes() / 4)
	case "publish":
		return stepsPerMessage * v.Topics().Count(topics.Pattern)
	case "incrbyfloat", "hincrbyfloat", "increx":
		return 2048 // arithmetic in software
	default:
		return 0
	}
}

// stepsOfEffects is for what a command turned out to store or to send.
func stepsOfEffects(c chain, grownBytes int64, answer []byte) int {
	steps := int(max(grownBytes, 0) / 16)
	switch c[len(c)-1].Name {
	case "zrangestore", "publish", "spublish":
		in := wire.NewReader(answer)
		steps += stepsPerMessage * int(reply.Next(&in).Int)
	case "xreadgroup":
		for in := wire.NewReader(answer); in.More(); {
			if reply.Next(&in).Kind == reply.Array {
				steps += stepsPerDelivery / 2 // an entry is an array, and so are its fields
			}
		}
	}
	return steps
}

// stepsOverPending is for the deliveries that XPENDING may pass over as not idle for long enough.
func stepsOverPending(v *store.View, args []string) int {
	const inOrder, lookedUp = 2, 24
	q, err := parsePendingQuery(args[3:])
	if err != nil || q.minIdleMs == 0 {
		return 0
	}
	_, g, _ := findGroup(v, args)
	if len(q.consumer) == 0 {
		return inOrder * g.PendingCount()
	}
	c, _ := g.Consumer(q.consumer[0])
	return lookedUp * c.PendingCount()
}

func sizeOf(v *store.View, name string) int {
	bytes, _ := v.KeyBytes(name)
	return int(bytes)
}

// inputsOf returns the keys that a command of set algebra combines.
func inputsOf(spec *spec, args []string) []string {
	if at := spec.Keys.CountAt; at > 0 {
		count, _ := parseCount(args[at])
		return args[at+1:][:min(count, len(args)-at-1)]
	}
	if spec.Write != nil {
		return args[2:]
	}
	return args[1:]
}

func totalSizeOf(v *store.View, names []string) (bytes int) {
	for _, name := range names {
		bytes += sizeOf(v, name)
	}
	return bytes
}

func totalMembersOf(v *store.View, names []string) (members int) {
	for _, name := range names {
		plain, _ := v.Set(name) // either is empty for a key of another kind
		sorted, _ := v.SortedSet(name)
		members += plain.Len() + sorted.Len()
	}
	return members
}

func smallestSizeOf(v *store.View, names []string) (bytes int) {
	for _, name := range names {
		if size := sizeOf(v, name); size > 0 && (bytes == 0 || size < bytes) {
			bytes = size
		}
	}
	return bytes
}

// spanOf bounds the bytes between the start and the end that BITCOUNT or BITPOS is given.
func spanOf(args []string) int {
	bounds := args[2:]
	if is(args[0], "bitpos") {
		bounds = args[3:]
	}
	if len(bounds) >= 2 {
		if r, err := parseIndexRange(bounds[0], bounds[1]); err == nil && 0 <= r.start && r.start <= r.stop {
			return int(min(r.stop-r.start, maxValueBytes))
		}
	}
	return maxValueBytes
}

func scanCountOf(args []string) (most int) {
	for i := 2; i < len(args)-1; i++ {
		if count, err := parseCount(args[i+1]); err == nil && is(args[i], "COUNT") {
			most = max(most, min(count, maxScanCount))
		}
	}
	return most
}
