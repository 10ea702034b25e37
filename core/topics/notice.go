package topics

// News says what a Notice tells.
type News byte

// The sorts of news.
const (
	Published    News = iota // a message
	Subscribed               // to the topic, perhaps once more
	Unsubscribed             // from the topic, perhaps once more
	Dropped                  // the subscriber has lost all its subscriptions, unasked

	// These two come once for each node with subscribers of the kind Changes. They
	// are addressed to the one whose command made the change, or else to serial 0.
	KeyChanged
	AllChanged
)

// A Notice is what the log has for one subscriber. Its strings may be kept.
type Notice struct {
	To    Subscriber
	News  News
	Kind  Kind
	Topic string

	Channel, Payload string // if Published
	Held             int    // if Subscribed or Unsubscribed: how many subscriptions it has now
	Key              string // if KeyChanged
	Version          uint64 // the store's, if KeyChanged or AllChanged
}
