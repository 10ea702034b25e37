package lua

// maxScanned is how many entries are searched one by one, without an index.
const maxScanned = 8

// entries is the part of a table outside its array, in the order of first insertion.
// A removed entry keeps its place, with the value Nil, so a traversal can go on from it.
type entries struct {
	list  []entry
	index *index // nil up to maxScanned
}

type entry struct{ key, value Value }

// An index has the places in the list. Go's maps are quickest with strings as keys.
type index struct {
	names  map[String]int
	others map[Value]int
}

func (e *entries) findName(name String) (place int, found bool) {
	if e.index != nil {
		place, found = e.index.names[name]
		return place, found
	}
	for i := range e.list {
		if key, isString := e.list[i].key.(String); isString && key == name {
			return i, true
		}
	}
	return 0, false
}

func (e *entries) find(m Meter, key Value) (place int, found bool) {
	if name, isString := key.(String); isString {
		m.Spend(findSteps+len(name)/bytesPerStep, 0)
		return e.findName(name)
	}
	m.Spend(2*findSteps, 0)
	if e.index != nil {
		place, found = e.index.others[key]
		return place, found
	}
	for i := range e.list {
		if e.list[i].key == key {
			return i, true
		}
	}
	return 0, false
}

func (e *entries) get(m Meter, key Value) Value {
	if place, found := e.find(m, key); found {
		return e.list[place].value
	}
	return Nil
}

// take removes an entry, and returns its value.
func (e *entries) take(m Meter, key Value) (value Value) {
	place, found := e.find(m, key)
	if !found {
		return Nil
	}
	value, e.list[place].value = e.list[place].value, Nil
	return value
}

func (e *entries) set(m Meter, key, value Value) {
	if place, found := e.find(m, key); found {
		e.list[place].value = value
	} else if !IsNil(value) {
		e.add(m, key, value)
	}
}

func (e *entries) add(m Meter, key, value Value) {
	m.Spend(addSteps, entryBytes)
	e.list = append(e.list, entry{key, value})
	switch last := len(e.list) - 1; {
	case last == maxScanned:
		m.Spend(indexSteps, indexBytes)
		e.index = &index{map[String]int{}, map[Value]int{}}
		for place := range e.list {
			e.index.put(m, e.list[place].key, place)
		}
	case last > maxScanned:
		e.index.put(m, key, last)
	}
}

func (x *index) put(m Meter, key Value, place int) {
	name, isString := key.(String)
	// Growing a map hashes its keys again.
	m.Spend(indexSteps+4*len(name)/bytesPerStep, placeBytes)
	if isString {
		x.names[name] = place
	} else {
		x.others[key] = place
	}
}
