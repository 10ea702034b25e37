package core

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamReadCommands = []spec{
	{Name: "xread", Arity: -4, Flags: blocking, Write: xread, Read: xreadAtOnce,
		Syntax:  "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
		Summary: "Lists the entries after an ID in each stream, and may wait for some."},
	{Name: "xreadgroup", Arity: -7, Flags: blocking, Write: xreadgroup, Growth: incidental,
		Syntax:  "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key [key ...] id [id ...]",
		Summary: "Gives a consumer its group's next entries, and may wait for some; or repeats those it has not acknowledged."},
}

var (
	errBlockNotInteger = errors.New("ERR timeout is not an integer or out of range")
	errGroupInXread    = errors.New("ERR The GROUP option is only supported by XREADGROUP. You called XREAD instead.")
	errNoAckInXread    = errors.New("ERR The NOACK option is only supported by XREADGROUP. You called XREAD instead.")
	errGroupMissing    = errors.New("ERR Missing GROUP option for XREADGROUP")
	errUnbalancedRead  = errors.New("ERR Unbalanced 'xread' list of streams: for each stream key an ID or '$' must be specified.")
	errUnbalancedGroup = errors.New("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
	errUnreadInXread   = errors.New("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	errLastInGroup     = errors.New("ERR The $ ID is meaningless in the context of XREADGROUP: you want to read the history of this " +
		"consumer by specifying a proper ID, or use the > ID to get new messages. The $ ID would just return an empty result set.")
)

// NeedsLog reports whether a request for that command must go through the log.
// That follows from its flags, except that XREAD without BLOCK is a plain read.
func NeedsLog(info *command.Info, args [][]byte) bool {
	if info.Name == "xread" {
		// Every option before STREAMS takes one argument, or is an error.
		for i := 1; i < len(args) && !is(borrow(args[i]), "STREAMS"); i += 2 {
			if is(borrow(args[i]), "BLOCK") {
				return true
			}
		}
		return false
	}
	return info.Flags.Has(command.Write)
}

// A streamRead is the arguments of XREAD or XREADGROUP.
type streamRead struct {
	count                  int // for each stream
	blocks, grouped, noAck bool
	timeoutMs              int64
	group, consumer        string
	names, ids             []string
}

func parseStreamRead(args []string, forGroup bool, now Moment) (r streamRead, err error) {
	var taken int
	for rest := args[1:]; r.names == nil; rest = rest[taken:] {
		if taken, err = r.parseOption(rest, forGroup, now); err != nil {
			return r, err
		}
	}
	if forGroup && !r.grouped {
		return r, errGroupMissing
	}
	if r.count == 0 {
		r.count = math.MaxInt
	}
	return r, nil
}

func (r *streamRead) parseOption(args []string, forGroup bool, now Moment) (taken int, err error) {
	option := func(name string, operands int) bool { return len(args) > operands && is(args[0], name) }
	switch {
	case option("BLOCK", 1):
		r.blocks = true
		r.timeoutMs, err = parseBlockMs(args[1], now)
		return 2, err
	case option("COUNT", 1):
		r.count, err = parseAtLeastZero(args[1])
		return 2, err
	case option("STREAMS", 1) && len(args)%2 == 1:
		r.names, r.ids = args[1:1+len(args)/2], args[1+len(args)/2:]
		return len(args), nil
	case option("STREAMS", 1) && forGroup:
		return 0, errUnbalancedGroup
	case option("STREAMS", 1):
		return 0, errUnbalancedRead
	case option("GROUP", 2) && forGroup:
		r.grouped, r.group, r.consumer = true, args[1], args[2]
		return 3, nil
	case option("GROUP", 2):
		return 0, errGroupInXread
	case option("NOACK", 0) && forGroup:
		r.noAck = true
		return 1, nil
	case option("NOACK", 0):
		return 0, errNoAckInXread
	}
	return 0, errSyntax
}

func parseBlockMs(arg string, now Moment) (int64, error) {
	ms, err := parseIntOr(arg, errBlockNotInteger)
	if ms < 0 {
		return 0, errTimeoutNegative
	}
	if _, overflow := add(ms, now.WallUs()/1000); overflow != nil {
		return 0, errTimeoutTooLong
	}
	return ms, err
}

// A portion is what a read gives of one stream.
type portion struct {
	name     string
	stream   *value.StreamView
	after    value.StreamID
	rankSpan                  // of new entries
	repeats  bool             // it is of a consumer's pending entries instead:
	pending  []value.StreamID // these
}

func (p *portion) answers() bool { return p.repeats || p.from < p.to }

// chooseNew picks up to count entries, and adds them to size.
func (p *portion) chooseNew(count int, size *replySize) {
	if first, ok := p.after.Next(); ok {
		p.from, p.to = p.stream.Between(first, value.MaxStreamID)
		p.to = p.from + min(p.to-p.from, count)
	}
	for e := range p.stream.Range(p.from, p.to, false) {
		size.addEntry(e)
	}
}

// choosePending picks up to count of a consumer's deliveries, and adds them to
// size. They include those that the same command has just chosen.
func (p *portion) choosePending(r *streamRead, chosen rankSpan, size *replySize) {
	g, _ := p.stream.Group(r.group)
	c, _ := g.Consumer(r.consumer)
	first, _ := p.after.Next()
	for d := range g.PendingOf(c, first, value.MaxStreamID) {
		if p.pending = append(p.pending, d.ID()); len(p.pending) == r.count {
			break
		}
	}
	if _, from, _ := p.stream.Find(first); !r.noAck && from < chosen.to {
		from = max(from, chosen.from)
		for e := range p.stream.Range(from, from+min(chosen.to-from, r.count), false) {
			p.pending = append(p.pending, e.ID())
		}
		slices.SortFunc(p.pending, value.StreamID.Compare)
		p.pending = slices.Compact(p.pending)
		p.pending = p.pending[:min(len(p.pending), r.count)]
	}
	for _, id := range p.pending {
		if e, _, found := p.stream.Find(id); found {
			size.addEntry(e)
		} else {
			size.addID()
		}
	}
}

// A rankSpan is the entries of a stream whose ranks are in [from, to).
type rankSpan struct{ from, to int }

// locate checks each key and its ID.
func (r *streamRead) locate(v *store.View) ([]portion, error) {
	portions := make([]portion, len(r.names))
	for i, name := range r.names {
		s, err := v.Stream(name)
		if err != nil {
			return nil, err
		}
		p := portion{name: name, stream: s}
		switch g, found := s.Group(r.group); {
		case r.grouped && !found:
			err = fmt.Errorf("%w in XREADGROUP with GROUP option", errNoKeyOrGroup(name, r.group))
		case r.ids[i] == "$" && r.grouped:
			err = errLastInGroup
		case r.ids[i] == "$":
			p.after = s.History().LastID
		case r.ids[i] == ">" && !r.grouped:
			err = errUnreadInXread
		case r.ids[i] == ">":
			p.after = g.LastID
		default:
			p.after, err = parseStreamID(r.ids[i], 0)
			if p.repeats = r.grouped; r.grouped && p.after == value.MaxStreamID { // Redis's own spelling of ">"
				p.after, p.repeats = g.LastID, false
			}
		}
		if err != nil {
			return nil, err
		}
		portions[i] = p
	}
	return portions, nil
}

// plan decides what to give, and starts the reply. It changes nothing.
func (r *streamRead) plan(v *store.View, out *reply.Writer) (portions []portion, answers int, err error) {
	if portions, err = r.locate(v); err != nil {
		return nil, 0, err
	}
	var size replySize
	chosen := map[string]rankSpan{} // for a group's stream that is named again
	for i := range portions {
		p := &portions[i]
		switch earlier, again := chosen[p.name]; {
		case p.repeats:
			p.choosePending(r, earlier, &size)
		case again:
			p.after = p.stream.At(earlier.to - 1).ID()
			p.chooseNew(r.count, &size)
			chosen[p.name] = rankSpan{earlier.from, max(earlier.to, p.to)}
		default:
			if p.chooseNew(r.count, &size); r.grouped && p.answers() {
				chosen[p.name] = p.rankSpan
			}
		}
		if p.answers() {
			answers++
			size.add(p.name)
		}
		if err := size.check(out); err != nil {
			return nil, 0, err
		}
	}
	if answers == 0 {
		out.NullArray()
		return portions, 0, nil
	}
	return portions, answers, size.open(out, reply.Keyed, answers)
}

func (p *portion) write(out *reply.Writer) {
	if !p.answers() {
		return
	}
	out.BulkString(p.name)
	out.Array(p.to - p.from + len(p.pending))
	for e := range p.stream.Range(p.from, p.to, false) {
		writeEntry(out, e)
	}
	for _, id := range p.pending {
		if e, _, found := p.stream.Find(id); found {
			writeEntry(out, e)
		} else {
			out.Array(2)
			writeStreamID(out, id)
			out.NullArray()
		}
	}
}

// A streamAnswer is a read whose reply has been written.
type streamAnswer struct {
	streamRead
	portions []portion
	waits    bool
}

func answerStreamRead(v *store.View, args []string, forGroup bool, out *reply.Writer) (streamAnswer, error) {
	r, err := parseStreamRead(args, forGroup, v.Now())
	if err != nil {
		return streamAnswer{}, err
	}
	portions, answers, err := r.plan(v, out)
	if err != nil {
		return streamAnswer{}, err
	}
	for i := range portions {
		portions[i].write(out)
	}
	return streamAnswer{r, portions, r.blocks && answers == 0}, nil
}

func xreadAtOnce(v *store.View, args []string, out *reply.Writer) error {
	_, err := answerStreamRead(v, args, false, out)
	return err
}

func xread(tx *store.Tx, args []string, out *reply.Writer) error {
	a, err := answerStreamRead(&tx.View, args, false, out)
	if !a.waits {
		return err
	}
	pinned := slices.Clone(args)
	for i, id := range a.ids {
		if id == "$" {
			pinned[len(args)-len(a.ids)+i] = string(a.portions[i].after.Append(nil))
		}
	}
	tx.WaitToRead(a.names, pinned, a.timeoutMs)
	return nil
}

func xreadgroup(tx *store.Tx, args []string, out *reply.Writer) error {
	a, err := answerStreamRead(&tx.View, args, true, out)
	for i := 0; i < len(a.portions) && err == nil; i++ {
		err = a.deliver(tx, &a.portions[i])
	}
	if a.waits {
		tx.WaitToConsume(a.names, a.timeoutMs)
	}
	return err
}

// deliver records in its group what a consumer was given.
func (r *streamRead) deliver(tx *store.Tx, p *portion) error {
	s, err := tx.EditStream(p.name, 0)
	if err != nil {
		return err
	}
	g, nowMs := s.EditGroup(r.group), elapsedMs(tx.Now())
	seeConsumer(tx, p.name, g, r.consumer)
	for e := range s.Range(p.from, p.to, false) {
		if g.MoveTo(s.Advanced(g.Position, e.ID())); !r.noAck {
			g.Deliver(e.ID(), r.consumer, nowMs, 1)
		}
	}
	if p.from < p.to && !r.noAck {
		g.Activate(r.consumer, nowMs)
	}
	for _, id := range p.pending {
		if _, _, found := s.Find(id); found {
			d, _ := g.Delivery(id)
			g.Deliver(id, r.consumer, nowMs, d.Count+1)
		}
	}
	return nil
}
