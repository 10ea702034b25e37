package api

// A TopicKind says what the name of a subscription is.
type TopicKind int

// The kinds, of SUBSCRIBE, PSUBSCRIBE and SSUBSCRIBE.
const (
	Channel TopicKind = iota
	Pattern
	Shard
)

// A Message is a publication as one subscription receives it.
type Message struct {
	Kind    TopicKind
	Pattern string // if Kind is Pattern
	Channel string
	Payload string
}

// An Inbox takes what the log holds for one client. It is called in log order,
// one call at a time, and must neither block nor call its Subscriber. It may keep the strings.
type Inbox interface {
	// Changed confirms one name of a Subscribe or Unsubscribe at its place in the
	// log, also if that changed nothing.
	Changed(kind TopicKind, name string, subscribed bool)
	Deliver(Message)
	// Lost says that messages were or may have been skipped. No call follows it.
	Lost()
}

// A Subscriber changes the subscriptions of one client, one call at a time.
type Subscriber interface {
	// Subscribe returns after Changed was called for each name. An error's text
	// is the reply; if it leaves the outcome open, Lost is called too.
	Subscribe(kind TopicKind, names []string) error
	// Unsubscribe is the reverse of Subscribe, and returns likewise.
	Unsubscribe(kind TopicKind, names []string) error
	// Close says that the client has gone. It does not block.
	Close()
}
