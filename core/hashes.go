package core

import (
	"errors"
	"strconv"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var hashCommands = []spec{
	{Name: "hget", Arity: 3, Flags: fast, Keys: firstKey, Read: hget,
		Syntax: "key field", Summary: "Gives the value of a field of a hash, or nil."},
	{Name: "hgetall", Arity: 2, Keys: firstKey, Read: hgetall,
		Syntax: "key", Summary: "Gives every field of a hash with its value."},
	{Name: "hexists", Arity: 3, Flags: fast, Keys: firstKey, Read: hexists,
		Syntax: "key field", Summary: "Says whether a hash has a field."},
	{Name: "hset", Arity: -4, Flags: grows | fast, Keys: firstKey, Write: hset,
		Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash, and counts the new ones."},
	{Name: "hdel", Arity: -3, Flags: fast, Keys: firstKey, Write: hdel,
		Syntax: "key field [field ...]", Summary: "Removes fields from a hash, and counts those that existed."},
	{Name: "hincrby", Arity: 4, Flags: grows | fast, Keys: firstKey, Write: hincrby,
		Syntax: "key field increment", Summary: "Adds an integer to a field of a hash, which starts at 0."},
}

var errFieldNotInteger = errors.New("ERR hash value is not an integer")

func hget(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	text, found := hash.Get(args[2])
	writeOptional(out, text, found)
	return nil
}

func hgetall(v *store.View, args []string, out *reply.Writer) error {
	hash, err := v.Hash(args[1])
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Map, hash.NamesAndValues())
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

func hset(tx *store.Tx, args []string, out *reply.Writer) error {
	if len(args)%2 != 0 {
		return errArity(args)
	}
	hash, err := tx.EditHash(args[1], len(args[2:])/2)
	if err != nil {
		return err
	}
	before := hash.Len()
	for i := 2; i < len(args); i += 2 {
		hash.Set(args[i], args[i+1])
	}
	out.Int(int64(hash.Len() - before))
	return nil
}

func hdel(tx *store.Tx, args []string, out *reply.Writer) error {
	hash, err := tx.EditHash(args[1], 0)
	if err != nil {
		return err
	}
	writeCount(out, args[2:], hash.Remove)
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
	out.Int(n)
	return nil
}
