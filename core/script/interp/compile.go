package interp

import (
	"fmt"
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A Program is compiled source. It never changes, and any number of Machines may run it at once.
type Program struct{ main *prototype }

// A prototype is what all closures of one function share.
type prototype struct {
	chunk       *chunk
	line        int
	parameters  []*variable
	isVariadic  bool
	usesVarargs bool
	arg         *variable // nil unless the function uses that implicit variable
	slots       int       // for variables
	depth       int       // of the body's tree
	breadth     int       // bounds the values that one statement lists on the stack
	body        block
}

// A variable is a local one. Whether it is captured is known only at the end of
// its scope, so the code that uses it asks as it runs.
type variable struct {
	name     string
	owner    *scope
	slot     int
	used     bool
	captured bool
	hides    *variable
}

func (v *variable) declare(m *Machine, value Value) {
	if v.captured {
		m.Spend(2, cellBytes)
		value = &cell{value}
	}
	m.stack[m.base+v.slot] = value
}

func (v *variable) get(m *Machine) Value {
	if v.captured {
		return v.cell(m).Value
	}
	return m.stack[m.base+v.slot]
}

func (v *variable) set(m *Machine, value Value) {
	if v.captured {
		v.cell(m).Value = value
	} else {
		m.stack[m.base+v.slot] = value
	}
}

func (v *variable) cell(m *Machine) *cell { return m.stack[m.base+v.slot].(*cell) }

// A scope is a function that is being compiled.
type scope struct {
	*prototype
	outer      *scope
	locals     []*variable // those in scope, by slot
	upvalues   []*variable // of outer functions, in the order of the closure's cells
	loops      int
	outerDepth int
}

type compiler struct {
	*scope
	source  *chunk
	visible map[string]*variable
	nesting int
	steps   int // that the nodes of the present statement cost
}

// Compile compiles source, whose name is as Lua's load takes it. The error has Lua's form.
func Compile(source, name string) (*Program, error) {
	c := compiler{source: newChunk(name), visible: map[string]*variable{}}
	main, slip := c.main(source)
	if slip != nil {
		return nil, fmt.Errorf("%s:%d: %s", c.source.shortName, slip.line, slip.text)
	}
	return &Program{main}, nil
}

func (c *compiler) main(source string) (main *prototype, slip *syntaxError) {
	statements, slip := parseChunk(source)
	if slip != nil {
		return nil, slip
	}
	defer func() {
		if cause := recover(); cause != nil {
			if slip, _ = cause.(*syntaxError); slip == nil {
				panic(cause)
			}
		}
	}()
	return c.function(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: statements}).prototype, nil
}

func (c *compiler) fail(at ast.PositionHolder, format string, args ...any) {
	panic(&syntaxError{at.Line(), fmt.Sprintf(format, args...)})
}

// descend counts a node, and returns what to call when its children are done.
func (c *compiler) descend(node ast.PositionHolder) (ascend func()) {
	if c.nesting++; c.nesting > maxTreeDepth {
		c.fail(node, tooDeep)
	}
	c.steps++
	c.depth = max(c.depth, c.nesting-c.outerDepth)
	return func() { c.nesting-- }
}

func (c *compiler) function(e *ast.FunctionExpr) *scope {
	const framesOfCall = 2
	s := &scope{
		prototype: &prototype{chunk: c.source, line: e.Line(), isVariadic: e.ParList.HasVargs},
		outer:     c.scope, outerDepth: c.nesting - framesOfCall,
	}
	c.scope = s
	s.parameters = c.declare(e, e.ParList.Names...)
	if s.isVariadic && s.outer != nil {
		s.arg = c.declare(e, "arg")[0]
	}
	s.body = c.block(e.Stmts)
	if s.arg != nil && !s.arg.used {
		s.arg = nil
	}
	c.endScope(0)
	c.scope = s.outer
	return s
}

func (c *compiler) closure(e *ast.FunctionExpr) expression {
	inner := c.function(e)
	// Each cell comes from a variable of this function, or from a cell of its own.
	p, locals, inherited := inner.prototype, inner.upvalues, make([]int, len(inner.upvalues))
	for i, v := range locals {
		if v.owner != c.scope {
			locals[i], inherited[i] = nil, c.upvalue(e, v)
		}
	}
	return func(m *Machine) Value {
		m.Spend(len(locals), len(locals)*cellBytes)
		cells := make([]*cell, len(locals))
		for i, v := range locals {
			if v != nil {
				cells[i] = v.cell(m)
			} else {
				cells[i] = m.function.cells[inherited[i]]
			}
		}
		return m.charged(&function{prototype: p, cells: cells})
	}
}

func (c *compiler) declare(at ast.PositionHolder, names ...string) []*variable {
	if len(c.locals)+len(names) > maxLocals {
		c.failLimit(at, maxLocals, "local variables")
	}
	c.steps += len(names)
	declared := make([]*variable, len(names))
	for i, name := range names {
		v := &variable{name: name, owner: c.scope, slot: len(c.locals), hides: c.visible[name]}
		declared[i], c.visible[name], c.locals = v, v, append(c.locals, v)
	}
	c.slots = max(c.slots, len(c.locals))
	return declared
}

// endScope leaves the first so many of the function's variables.
func (c *compiler) endScope(kept int) {
	for _, v := range slices.Backward(c.locals[kept:]) {
		c.visible[v.name], v.hides = v.hides, nil
	}
	c.locals = c.locals[:kept]
}

// upvalue returns the place of an outer function's variable among this one's cells.
func (c *compiler) upvalue(at ast.PositionHolder, v *variable) int {
	if i := slices.Index(c.upvalues, v); i >= 0 {
		return i
	}
	if len(c.upvalues) == maxUpvalues {
		c.failLimit(at, maxUpvalues, "upvalues")
	}
	v.captured, c.upvalues = true, append(c.upvalues, v)
	return len(c.upvalues) - 1
}

func (c *compiler) failLimit(at ast.PositionHolder, limit int, what string) {
	if c.outer == nil {
		c.fail(at, "main function has more than %d %s", limit, what)
	}
	c.fail(at, "function at line %d has more than %d %s", c.line, limit, what)
}

// lookUp returns the variable of that name, or nil for a global one.
func (c *compiler) lookUp(name string) *variable {
	v := c.visible[name]
	if v != nil {
		v.used = true
	}
	return v
}

func (c *compiler) originOf(e ast.Expr) origin {
	switch e := e.(type) {
	case *ast.IdentExpr:
		switch v := c.visible[e.Value]; {
		case v == nil:
			return origin{"global", e.Value}
		case v.owner == c.scope:
			return origin{"local", e.Value}
		default:
			return origin{"upvalue", e.Value}
		}
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return origin{"field", key.Value}
		}
		return origin{"field", "?"}
	default:
		return origin{}
	}
}
