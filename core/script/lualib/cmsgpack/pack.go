package cmsgpack

import (
	"encoding/binary"
	"math"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// maxNesting is the depth at which a table is packed as nil, which ends a cycle.
const maxNesting = 16

type packer struct {
	call interp.Call
	out  interp.Buffer
}

func pack(c interp.Call) {
	if len(c.Args) == 0 {
		c.FailArgument(0, "MessagePack pack needs input.")
	}
	p := packer{c, c.NewBuffer()}
	for n := 1; n <= len(c.Args); n++ {
		p.value(c.Arg(n), 0)
	}
	c.Return(p.out.Value())
}

func (p *packer) value(v lua.Value, depth int) {
	switch v := v.(type) {
	case lua.Bool:
		if v {
			p.out.AddBytes(tagTrue)
		} else {
			p.out.AddBytes(tagFalse)
		}
	case lua.Number:
		p.number(float64(v))
	case lua.String:
		if len(v) < tagNil-tagFixText {
			p.out.AddBytes(tagFixText | byte(len(v)))
		} else {
			p.unsigned(tagText8, 1, uint64(len(v)))
		}
		p.out.Add(string(v))
	case *lua.Table:
		if depth == maxNesting {
			p.out.AddBytes(tagNil)
		} else {
			p.table(v, depth+1)
		}
	default:
		p.out.AddBytes(tagNil)
	}
}

func (p *packer) number(f float64) {
	n := numeral.Int64(f)
	switch isInteger := float64(n) == f; {
	case !isInteger && float64(float32(f)) == f:
		p.tagged(tagFloat32, 4, uint64(numeral.Bits32(f)))
	case !isInteger:
		p.tagged(tagFloat64, 8, numeral.Bits(f))
	case tagFixNegative-0x100 <= n && n < tagFixMap:
		p.out.AddBytes(byte(n))
	case n > 0:
		p.unsigned(tagUint8, 1, uint64(n))
	default:
		tag, width := byte(tagInt8), 1
		for n < -1<<(8*width-1) {
			tag, width = tag+1, 2*width
		}
		p.tagged(tag, width, uint64(n))
	}
}

// unsigned writes n in the narrowest form from that tag and width on.
func (p *packer) unsigned(tag byte, width int, n uint64) {
	for n>>(8*width) != 0 {
		tag, width = tag+1, 2*width
	}
	p.tagged(tag, width, n)
}

func (p *packer) tagged(tag byte, width int, n uint64) {
	var buf [8]byte
	binary.BigEndian.PutUint64(buf[:], n)
	p.out.AddBytes(tag)
	p.out.AddBytes(buf[len(buf)-width:]...)
}

// table packs t as an array if its keys are 1 to n, and otherwise as a map.
func (p *packer) table(t *lua.Table, depth int) {
	count, highest := 0, 0.0
	for key := range p.call.Pairs(t) {
		n, _ := key.(lua.Number)
		index := float64(n)
		if index < 1 || index != math.Trunc(index) {
			index = math.Inf(1)
		}
		count, highest = count+1, max(highest, index)
	}
	if highest == float64(count) {
		p.header(tagFixArray, tagArray16, count)
		for i := range count {
			p.value(p.call.At(t, i+1), depth)
		}
		return
	}
	p.header(tagFixMap, tagMap16, count)
	for key, v := range p.call.Pairs(t) {
		p.value(key, depth)
		p.value(v, depth)
	}
}

func (p *packer) header(fixTag, tag16 byte, count int) {
	if count < 16 {
		p.out.AddBytes(fixTag | byte(count))
	} else {
		p.unsigned(tag16, 2, uint64(count))
	}
}
