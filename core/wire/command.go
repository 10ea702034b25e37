package wire

import "math"

// Databases is the number of databases that SELECT can choose from.
const Databases = 16

// A UserID says whose rights a command has. Zero is the node itself: see package acl.
type UserID uint32

// A Command is a client's request together with its user and the database it addresses.
type Command struct {
	DB   int
	User UserID
	Args [][]byte // the name as the client spelled it, then its arguments; never empty

	Tracking Tracking
}

// Tracking marks the command of a client that has a cache. Its reply is followed
// by a receipt: see package receipt.
type Tracking struct {
	Client uint64 // its serial on its node; 0 for any other command
	Reads  bool   // the receipt is to list the keys read
}

// hasTracking is set above the user and the database. The Tracking itself comes
// last, so that a command can be encoded over its own RESP frame.
const hasTracking = (math.MaxUint32 + 1) * Databases

// AppendCommand appends c. The database and the first few users share one byte.
func AppendCommand(dst []byte, c Command) []byte {
	context := uint64(c.User)*Databases + uint64(c.DB)
	if c.Tracking.Client != 0 {
		context |= hasTracking
	}
	dst = AppendUint(AppendUint(dst, context), uint64(len(c.Args)))
	for _, arg := range c.Args {
		dst = AppendBytes(dst, arg)
	}
	if c.Tracking.Client != 0 {
		dst = AppendBool(AppendUint(dst, c.Tracking.Client), c.Tracking.Reads)
	}
	return dst
}

// Command reads what AppendCommand wrote into c, reusing the room in c.Args.
func (r *Reader) Command(c *Command) { r.CommandHead(c, math.MaxInt) }

// CommandHead is Command that passes over all but the first few of c.Args.
func (r *Reader) CommandHead(c *Command, maxArgs int) {
	context := r.Uint()
	c.DB, c.User, c.Args, c.Tracking = int(context%Databases), UserID(context/Databases), c.Args[:0], Tracking{}
	for range r.Count() {
		if arg := r.Bytes(); len(c.Args) < maxArgs {
			c.Args = append(c.Args, arg)
		}
	}
	if context&hasTracking != 0 {
		c.Tracking = Tracking{Client: r.Uint(), Reads: r.Bool()}
	}
	if context >= 2*hasTracking || len(c.Args) == 0 {
		r.Fail()
	}
}
