package wire

// Databases is the number of databases that SELECT can choose from.
const Databases = 16

// A Command is a client's request together with the database it addresses.
type Command struct {
	DB   int
	Args [][]byte // the name as the client spelled it, then its arguments; never empty
}

// AppendCommand appends c.
func AppendCommand(dst []byte, c Command) []byte {
	dst = AppendUint(append(dst, byte(c.DB)), uint64(len(c.Args)))
	for _, arg := range c.Args {
		dst = AppendBytes(dst, arg)
	}
	return dst
}

// Command reads what AppendCommand wrote into c, reusing the room in c.Args.
func (r *Reader) Command(c *Command) {
	c.DB, c.Args = int(r.Byte()), c.Args[:0]
	for range r.Count() {
		c.Args = append(c.Args, r.Bytes())
	}
	if c.DB >= Databases || len(c.Args) == 0 {
		r.Fail()
	}
}
