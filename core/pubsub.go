package core

import (
	"iter"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/topics"
)

var publishCommands = []spec{
	{Name: "publish", Arity: 3, Flags: fast, Write: publish(topics.Channel),
		Syntax: "channel message", Summary: "Sends a message to a channel's subscribers on all nodes, and counts them."},
	{Name: "spublish", Arity: 3, Flags: fast, Keys: firstKey, Write: publish(topics.Shard),
		Syntax: "shardchannel message", Summary: "Sends a message to a shard channel's subscribers on all nodes, and counts them."},
	{Name: "pubsub", Arity: -2, Summary: "Describes the subscriptions of the whole cluster.", Subcommands: []spec{
		{Name: "channels", Arity: -2, Read: listTopics(topics.Channel),
			Syntax: "[pattern]", Summary: "Lists the channels that have subscribers."},
		{Name: "numpat", Arity: 2, Read: countPatterns,
			Summary: "Counts the patterns that have subscribers."},
		{Name: "numsub", Arity: -2, Read: countSubscribers(topics.Channel),
			Syntax: "[channel [channel ...]]", Summary: "Counts each channel's subscribers, without those of patterns."},
		{Name: "shardchannels", Arity: -2, Read: listTopics(topics.Shard),
			Syntax: "[pattern]", Summary: "Lists the shard channels that have subscribers."},
		{Name: "shardnumsub", Arity: -2, Read: countSubscribers(topics.Shard),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts each shard channel's subscribers."},
	}},
}

func publish(kind topics.Kind) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		out.Int(int64(tx.Publish(kind, args[1], args[2])))
		return nil
	}
}

func listTopics(kind topics.Kind) readHandler {
	list := listNames(func(v *store.View, match func(string) bool) iter.Seq[string] {
		return func(yield func(string) bool) {
			for topic := range v.Topics().All(kind) {
				if match(topic.Name()) && !yield(topic.Name()) {
					return
				}
			}
		}
	})
	return func(v *store.View, args []string, out *reply.Writer) error {
		if len(args) > 3 {
			return errSubcommandSyntax(args)
		}
		return list(v, args[1:], out)
	}
}

func countPatterns(v *store.View, _ []string, out *reply.Writer) error {
	out.Int(int64(v.Topics().Count(topics.Pattern)))
	return nil
}

func countSubscribers(kind topics.Kind) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		out.Array(2 * len(args[2:]))
		for _, name := range args[2:] {
			out.BulkString(name)
			out.Int(int64(v.Topics().Find(kind, name).Len()))
		}
		return nil
	}
}
