package core

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var hashCommands = []spec{
	{Name: "hget", Arity: 3, Flags: fast, Keys: firstKey, Read: hget,
		Syntax: "key field", Summary: "Gives the value of a field of a hash, or nil."},
	{Name: "hmget", Arity: -3, Flags: fast, Keys: firstKey, Read: hmget,
		Syntax: "key field [field ...]", Summary: "Gives the values of fields of a hash, with nil for each that is missing."},
	{Name: "hgetall", Arity: 2, Keys: firstKey, Read: giveFields(reply.Map, fieldNames|fieldValues),
		Syntax: "key", Summary: "Gives every field of a hash with its value."},
	{Name: "hkeys", Arity: 2, Keys: firstKey, Read: giveFields(reply.Array, fieldNames),
		Syntax: "key", Summary: "Gives the name of every field of a hash."},
	{Name: "hvals", Arity: 2, Keys: firstKey, Read: giveFields(reply.Array, fieldValues),
		Syntax: "key", Summary: "Gives the value of every field of a hash."},
	{Name: "hlen", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).Hash),
		Syntax: "key", Summary: "Counts the fields of a hash."},
	{Name: "hstrlen", Arity: 3, Flags: fast, Keys: firstKey, Read: hstrlen,
		Syntax: "key field", Summary: "Counts the bytes in the value of a field."},
	{Name: "hrandfield", Arity: -2, Keys: firstKey, Read: hrandfield,
		Syntax: "key [count [WITHVALUES]]", Summary: "Draws fields of a hash at random; with a negative count they may repeat."},
	{Name: "hexists", Arity: 3, Flags: fast, Keys: firstKey, Read: hexists,
		Syntax: "key field", Summary: "Says whether a hash has a field."},
	{Name: "hset", Arity: -4, Flags: grows | fast, Keys: firstKey, Write: hset,
		Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash, and counts the new ones."},
	{Name: "hmset", Arity: -4, Flags: grows | fast, Keys: firstKey, Write: hmset,
		Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash, as HSET does, and answers OK."},
	{Name: "hsetnx", Arity: 4, Flags: grows | fast, Keys: firstKey, Write: hsetnx,
		Syntax: "key field value", Summary: "Stores a field in a hash, unless it exists."},
	{Name: "hdel", Arity: -3, Flags: fast, Keys: firstKey, Write: hdel,
		Syntax: "key field [field ...]", Summary: "Removes fields from a hash, and counts those that existed."},
	{Name: "hincrby", Arity: 4, Flags: grows | fast, Keys: firstKey, Write: hincrby, Growth: hincrbyGrowth,
		Syntax: "key field increment", Summary: "Adds an integer to a field of a hash, which starts at 0."},
	{Name: "hincrbyfloat", Arity: 4, Flags: grows | fast, Keys: firstKey, Write: hincrbyfloat,
		Syntax: "key field increment", Summary: "Adds a decimal number to a field of a hash, which starts at 0."},
}

var (
	errFieldNotInteger = errors.New("ERR hash value is not an integer")
	errFieldNotFloat   = errors.New("ERR hash value is not a float")
	errFieldStep       = errors.New("ERR value is NaN or Infinity")
)

func hget(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	text, found := hash.Get(args[2])
	writeOptional(out, text, found)
	return nil
}

func hmget(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	var size replySize
	for _, name := range args[2:] {
		text, _ := hash.Get(name)
		size.add(text)
	}
	if err := size.open(out, reply.Array, size.elements); err != nil {
		return err
	}
	for _, name := range args[2:] {
		text, found := hash.Get(name)
		writeOptional(out, text, found)
	}
	return nil
}

// fieldParts says what a reply shows of each field.
type fieldParts int

const (
	fieldNames fieldParts = 1 << iota
	fieldValues
)

func (p fieldParts) of(fields iter.Seq[value.Field]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for f := range fields {
			if p&fieldNames != 0 && !yield(f.Name) || p&fieldValues != 0 && !yield(f.Value) {
				return
			}
		}
	}
}

func giveFields(kind reply.Kind, parts fieldParts) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		hash, err := v.Hash(args[1])
		if err != nil {
			return err
		}
		return writeStrings(out, kind, parts.of(hash.All()))
	}
}

func hstrlen(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	text, _ := hash.Get(args[2])
	out.Int(int64(len(text)))
	return nil
}

func hrandfield(v *store.View, args []string, out *reply.Writer) error {
	d, err := parseDraw(args[2:], "withvalues")
	if err != nil {
		return err
	}
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	if d.single {
		field, found := drawOne(hash, v.Chance())
		writeOptional(out, field.Name, found)
		return nil
	}
	fields, err := drawMany(hash, d.count, v.Chance())
	if err != nil {
		return err
	}
	kind, parts := reply.Array, fieldNames
	if d.paired {
		kind, parts = reply.Pairs, fieldNames|fieldValues
	}
	return writeStrings(out, kind, parts.of(slices.Values(fields)))
}

func hexists(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	_, found := hash.Get(args[2])
	out.Bool(found)
	return nil
}

// setFields takes the arguments of HSET.
func setFields(tx *store.Tx, args []string) (added int, err error) {
	if len(args)%2 != 0 {
		return 0, errArity(args)
	}
	hash, err := tx.EditHash(args[1], len(args[2:])/2)
	if err != nil {
		return 0, err
	}
	before := hash.Len()
	for i := 2; i < len(args); i += 2 {
		hash.Set(args[i], args[i+1])
	}
	tx.Notify(store.HashEvent, "hset", args[1])
	return hash.Len() - before, nil
}

func hset(tx *store.Tx, args []string, out *reply.Writer) error {
	added, err := setFields(tx, args)
	if err == nil {
		out.Int(int64(added))
	}
	return err
}

func hmset(tx *store.Tx, args []string, out *reply.Writer) error {
	_, err := setFields(tx, args)
	if err == nil {
		out.OK()
	}
	return err
}

func hsetnx(tx *store.Tx, args []string, out *reply.Writer) error {
	hash, err := tx.Hash(args[1])
	if err != nil {
		return err
	}
	if _, found := hash.Get(args[2]); !found {
		return hset(tx, args, out)
	}
	out.Int(0)
	return nil
}

func hdel(tx *store.Tx, args []string, out *reply.Writer) error {
	hash, err := tx.EditHash(args[1], 0)
	if err != nil {
		return err
	}
	writeCount(out, args[2:], hash.Remove)
	notifyIfChanged(tx, hash, store.HashEvent, "hdel", args[1])
	return nil
}

func hincrby(tx *store.Tx, args []string, out *reply.Writer) error {
	by, err := parseInt(args[3])
	if err != nil {
		return err
	}
	hash, err := tx.EditHash(args[1], 1)
	if err != nil {
		return err
	}
	text, found := hash.Get(args[2])
	n, err := increased(text, found, by, errFieldNotInteger)
	if err != nil {
		return err
	}
	var digits [maxIntDigits]byte
	hash.Set(args[2], borrow(strconv.AppendInt(digits[:0], n, 10)))
	tx.Notify(store.HashEvent, "hincrby", args[1])
	out.Int(n)
	return nil
}

// hincrbyGrowth lets a lock that nests lose one of its holds.
func hincrbyGrowth(s *State, args []string) growth {
	hash, _ := s.tx.Hash(args[1])
	count, found := hash.Get(args[2])
	return growsUnless(found && args[3] == "-1" && !strings.HasPrefix(count, "-") && count != "0")
}

func hincrbyfloat(tx *store.Tx, args []string, out *reply.Writer) error {
	var old number.Extended
	by, ok := number.ParseExtended(borrowBytes(args[3]))
	if !ok {
		return errNotFloat
	}
	if _, finite := old.Add(by); !finite {
		return errFieldStep
	}
	hash, err := tx.EditHash(args[1], 1)
	if err != nil {
		return err
	}
	if text, found := hash.Get(args[2]); found {
		if old, ok = number.ParseExtended(borrowBytes(text)); !ok {
			return errFieldNotFloat
		}
	}
	sum, finite := old.Add(by)
	if !finite {
		return errInfinite
	}
	text := sum.String()
	hash.Set(args[2], text)
	tx.Notify(store.HashEvent, "hincrbyfloat", args[1])
	out.BulkString(text)
	return nil
}
