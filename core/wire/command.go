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
}

// AppendCommand appends c. The database and the first few users share one byte.
func AppendCommand(dst []byte, c Command) []byte {
	dst = AppendUint(AppendUint(dst, uint64(c.User)*Databases+uint64(c.DB)), uint64(len(c.Args)))
	for _, arg := range c.Args {
		dst = AppendBytes(dst, arg)
	}
	return dst
}

// Command reads what AppendCommand wrote into c, reusing the room in c.Args.
func (r *Reader) Command(c *Command) {
	context := r.Uint()
	c.DB, c.User, c.Args = int(context%Databases), UserID(context/Databases), c.Args[:0]
	for range r.Count() {
		c.Args = append(c.Args, r.Bytes())
	}
	if context/Databases > math.MaxUint32 || len(c.Args) == 0 {
		r.Fail()
	}
}
