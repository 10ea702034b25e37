package core

import (
	"errors"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var compareCommands = []spec{
	{Name: "delex", Arity: -2, Flags: fast, Keys: firstKey, Write: delex,
		Syntax: "key [IFEQ value|IFNE value]", Summary: "Removes a key, if its string equals a value or differs from it."},
	{Name: "delifeq", Arity: 3, Flags: fast, Keys: firstKey, Write: delifeq,
		Syntax: "key value", Summary: "Removes a key, if its string equals a value."},
}

var (
	errDelexNotString = errors.New("ERR Key should be of string type if conditions are specified")
	errDelexCondition = errors.New("ERR Invalid condition. Use IFEQ or IFNE")
)

// A comparison is a condition on a key's string. The zero value always holds.
type comparison struct {
	ifEqual, ifDifferent bool
	text                 string
}

func (c comparison) given() bool { return c.ifEqual || c.ifDifferent }

// holds takes a missing key to differ from every value.
func (c comparison) holds(v *store.View, name string) (bool, error) {
	if !c.given() {
		return true, nil
	}
	text, found, err := v.Text(name)
	return (found && text.Len() == len(c.text) && text.String() == c.text) == c.ifEqual, err
}

func delex(tx *store.Tx, args []string, out *reply.Writer) error {
	var c comparison
	switch len(args) {
	case 2:
	case 4:
		c = comparison{ifEqual: is(args[2], "ifeq"), ifDifferent: is(args[2], "ifne"), text: args[3]}
		if !c.given() {
			return errDelexCondition
		}
	default:
		return errArity(args)
	}
	if deleteIf(tx, args[1], c, out) != nil {
		return errDelexNotString
	}
	return nil
}

func delifeq(tx *store.Tx, args []string, out *reply.Writer) error {
	return deleteIf(tx, args[1], comparison{ifEqual: true, text: args[2]}, out)
}

// deleteIf fails only with store.ErrWrongType.
func deleteIf(tx *store.Tx, name string, c comparison, out *reply.Writer) error {
	holds, err := c.holds(&tx.View, name)
	if err != nil {
		return err
	}
	out.Bool(holds && deleteKey(tx, name))
	return nil
}
