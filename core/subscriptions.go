package core

import (
	"math"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/topics"
	"holdfast/core/wire"
)

const (
	subscribeName = "holdfast.subscribe"
	leaveName     = "holdfast.leave"
)

var subscriptionCommands = []spec{
	{Name: subscribeName, Arity: -2, Flags: command.Internal, Direct: changeSubscriptions,
		Summary: "Begins or ends subscriptions of one of the sending node's clients."},
	{Name: leaveName, Arity: 2, Flags: command.Internal, Direct: removeSubscribers,
		Summary: "Ends all subscriptions of some of the sending node's clients."},
}

// SetSubscribed returns the write that begins or ends subscriptions of the client
// with that serial, on the node that sends it. A notice confirms each name.
func SetSubscribed(serial uint64, kind topics.Kind, names []string, subscribed bool) wire.Command {
	args := [][]byte{[]byte(subscribeName), wire.AppendBool(append(wire.AppendUint(nil, serial), byte(kind)), subscribed)}
	return wire.Command{Args: append(args, commandOf(names).Args...)}
}

// RemoveSubscribers returns the write that ends, without a notice, all
// subscriptions of those clients of the node that sends it.
func RemoveSubscribers(serials []uint64) wire.Command {
	var list []byte
	for _, serial := range serials {
		list = wire.AppendUint(list, serial)
	}
	return wire.Command{Args: [][]byte{[]byte(leaveName), list}}
}

// OnNotice names who hears, during each change, what it has for subscribers. That
// is no part of the replicated state, so a restored State needs it again.
func (s *State) OnNotice(hear func(topics.Notice)) { s.store.OnNotice(hear) }

// HasSubscribers reports whether an origin has any.
func (s *State) HasSubscribers(origin string) bool { return s.store.HasSubscribers(origin) }

// DropSubscribers ends all subscriptions of an origin's clients, with a notice to each client.
func (s *State) DropSubscribers(origin string) { s.store.DropSubscribers(origin) }

func changeSubscriptions(d direct, args []string, out *reply.Writer) error {
	in := wire.NewReader(borrowBytes(args[1]))
	who, kind, subscribed := readSubscriber(&in, d.origin), topics.Kind(in.Byte()), in.Bool()
	if in.End() != nil || !kind.Valid() {
		return errMalformed
	}
	if subscribed && !d.fits(args) {
		return errOutOfMemory
	}
	for _, name := range args[2:] {
		d.store.SetSubscribed(who, kind, name, subscribed)
	}
	out.OK()
	return nil
}

func removeSubscribers(d direct, args []string, out *reply.Writer) error {
	for in := wire.NewReader(borrowBytes(args[1])); in.More(); {
		who := readSubscriber(&in, d.origin)
		if in.Err() != nil {
			return errMalformed
		}
		d.store.RemoveSubscriber(who)
	}
	out.OK()
	return nil
}

func readSubscriber(in *wire.Reader, origin string) topics.Subscriber {
	who := topics.Subscriber{Origin: origin, Serial: in.Uint()}
	if who.Serial == math.MaxUint64 {
		in.Fail()
	}
	return who
}
