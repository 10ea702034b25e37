package command

import (
	"slices"
	"strings"
)

// Categories is a set of the classes by which ACL rules name many commands at once.
type Categories uint32

// categoryNames has the name of each bit, the lowest first. All but the last are Redis's, in its order.
var categoryNames = strings.Fields(`keyspace read write set sortedset list hash string bitmap hyperloglog geo stream
	pubsub admin fast slow blocking dangerous connection transaction scripting coordination`)

// AllCategories holds every category.
var AllCategories = Categories(1)<<len(categoryNames) - 1

// Category returns the category of that name, in any letter case, or the empty set.
func Category(name string) Categories {
	if bit := slices.IndexFunc(categoryNames, func(known string) bool { return is(name, known) }); bit >= 0 {
		return 1 << bit
	}
	return 0
}

// Names returns the names of the set's categories.
func (c Categories) Names() (names []string) {
	for bit, name := range categoryNames {
		if c&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func categories(names string) (set Categories) {
	for name := range strings.FieldsSeq(names) {
		set |= Category(name)
	}
	return set
}

var (
	slowCategory = categories("slow")
	// A command that names no data is in neither of these, even if it goes through the log.
	dataCategories     = categories("read write")
	datalessCategories = categories("pubsub scripting")

	flagCategories = []struct {
		flag       Flags
		categories Categories
	}{
		{ReadOnly, categories("read")}, {Write, categories("write")}, {Admin, categories("admin dangerous")},
		{Blocking, categories("blocking")}, {Fast, categories("fast")},
	}
	groupCategories = map[string]Categories{
		"generic": categories("keyspace"), "string": categories("string"), "hash": categories("hash"),
		"list": categories("list"), "set": categories("set"), "sorted-set": categories("sortedset"),
		"bitmap": categories("bitmap"), "stream": categories("stream"), "pubsub": categories("pubsub"),
		"connection": categories("connection"), "transactions": categories("transaction"),
		"scripting": categories("scripting"), "coordination": categories("coordination"),
	}
	// irregularCategories has those of Redis's commands that do not follow from flags and group.
	irregularCategories = map[string]Categories{
		"dbsize":      categories("keyspace read fast"),
		"flushall":    categories("keyspace write slow dangerous"),
		"flushdb":     categories("keyspace write slow dangerous"),
		"info":        categories("slow dangerous"),
		"keys":        categories("keyspace read slow dangerous"),
		"pubsub|help": categories("slow"),
		"role":        categories("admin fast dangerous"),
		"sort":        categories("write set sortedset list slow dangerous"),
		"sort_ro":     categories("read set sortedset list slow dangerous"),
		"swapdb":      categories("keyspace write fast dangerous"),
		"time":        categories("fast"),
		"wait":        categories("slow connection"),
		"waitaof":     categories("slow connection"),
		"xread":       categories("read stream slow blocking"),
	}
)

// Categories returns those that the command is in.
func (i *Info) Categories() Categories {
	if set, irregular := irregularCategories[i.Name]; irregular {
		return set
	}
	set := groupCategories[i.Group]
	switch parent, sub, _ := strings.Cut(i.Name, "|"); {
	case parent == "command":
		return groupCategories["connection"] | slowCategory
	case len(i.Subcommands) > 0:
		return slowCategory
	case sub == "help":
		return set | slowCategory
	}
	for _, row := range flagCategories {
		if i.Flags.Has(row.flag) {
			set |= row.categories
		}
	}
	if !i.Flags.Has(Fast) {
		set |= slowCategory
	}
	if set&datalessCategories != 0 {
		set &^= dataCategories
	}
	return set
}
