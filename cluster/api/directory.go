package api

// A Side is a place from which clients come. A node can have other addresses
// on each, as one in a container has for its neighbours and for the host.
type Side int

// The sides.
const (
	Inside Side = iota
	Outside
)

// An Entrance is where the clients of one side find a node.
type Entrance struct {
	Client   string
	Sentinel string // empty if the node has none on that side
}

// Entrances has a node's Entrance for each Side.
type Entrances [2]Entrance

// A Listing is a member as Sentinel's clients are told of it.
type Listing struct {
	ID        string
	Entrances Entrances // zero if it has not been heard from
	Reachable bool      // from the leader
	Serving   bool      // it is reachable, and neither loading nor stopping
}

// A Directory says to which node Sentinel sends clients, and what others there are.
type Directory struct {
	Named   Listing
	Epoch   uint64    // rises whenever another node is named
	Members []Listing // all of them, by ID
}
