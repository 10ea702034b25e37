package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdfast/server/client"
)

const namesPerCause = 5

// omissions are the keys and sequences that were not copied, by cause, in the order of the first of each.
type omissions []*omission

type omission struct {
	cause string
	first error
	names []string // at most namesPerCause
	count int
}

// add notes a key or a sequence, which noun tells apart.
func (all *omissions) add(noun, name string, db int, err error) {
	cause := causeOf(err)
	i := slices.IndexFunc(*all, func(o *omission) bool { return o.cause == cause })
	if i < 0 {
		i, *all = len(*all), append(*all, &omission{cause: cause, first: err})
	}
	o := (*all)[i]
	if o.count++; o.count <= namesPerCause {
		o.names = append(o.names, describe(noun, name, db))
	}
}

func describe(noun, name string, db int) string {
	return fmt.Sprintf("%s %s of database %d", noun, client.Quote(name), db)
}

// causeOf leaves out the text of a refusal, which may quote the key.
func causeOf(err error) string {
	r, refused := errors.AsType[refusal](err)
	switch {
	case !refused:
		return err.Error()
	case r.reply.Code() == "ERR": // which says nothing by itself
		return r.server + " " + r.command
	}
	return r.server + " " + r.reply.Code()
}

func (o *omission) String() string {
	names := strings.Join(o.names, ", ")
	if more := o.count - len(o.names); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s: %v", names, o.first)
}
