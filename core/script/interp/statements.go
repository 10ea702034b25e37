package interp

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"holdfast/core/script/lua"
)

// A flow says how a statement ended.
type flow uint8

const (
	proceeded  flow = iota
	broke           // out of a loop
	returned        // the results lie above the variables
	tailCalled      // a function and its arguments lie there
)

// A statement costs a step for each of its nodes outside inner blocks.
type statement struct {
	run         func(m *Machine) flow
	steps, line int
}

type block []statement

func (b block) run(m *Machine) flow {
	for i := range b {
		m.line = b[i].line
		m.step(b[i].steps)
		if flow := b[i].run(m); flow != proceeded {
			return flow
		}
	}
	return proceeded
}

func (c *compiler) block(statements []ast.Stmt) block {
	defer c.endScope(len(c.locals))
	return c.openBlock(statements)
}

// openBlock leaves the block's variables in scope.
func (c *compiler) openBlock(statements []ast.Stmt) block {
	outerSteps, b := c.steps, make(block, len(statements))
	for i, s := range statements {
		c.steps = 0
		b[i].run = c.statement(s)
		b[i].steps, b[i].line = c.steps, s.Line()
		c.breadth = max(c.breadth, c.steps)
	}
	c.steps = outerSteps
	return b
}

func (c *compiler) statement(s ast.Stmt) func(m *Machine) flow {
	defer c.descend(s)()
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		return c.local(s)
	case *ast.AssignStmt:
		return c.assignment(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		return c.assignment([]ast.Expr{nameOfDefinition(s)}, []ast.Expr{s.Func})
	case *ast.FuncCallStmt:
		call := c.values(s.Expr)
		return func(m *Machine) flow {
			top := len(m.stack)
			call(m)
			m.setTop(top)
			return proceeded
		}
	case *ast.DoBlockStmt:
		return c.block(s.Stmts).run
	case *ast.IfStmt:
		return c.conditional(s)
	case *ast.WhileStmt:
		return c.whileLoop(s)
	case *ast.RepeatStmt:
		return c.repeatLoop(s)
	case *ast.NumberForStmt:
		return c.numericLoop(s)
	case *ast.GenericForStmt:
		return c.genericLoop(s)
	case *ast.ReturnStmt:
		return c.returning(s.Exprs)
	case *ast.BreakStmt:
		if c.loops == 0 {
			c.fail(s, "no loop to break")
		}
		return func(*Machine) flow { return broke }
	default:
		c.fail(s, "Lua 5.1 has no goto")
		return nil
	}
}

// nameOfDefinition returns what "function a.b:c()" assigns to, and gives a method its self.
func nameOfDefinition(s *ast.FuncDefStmt) ast.Expr {
	if s.Name.Func != nil {
		return s.Name.Func
	}
	s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
	key := &ast.StringExpr{Value: s.Name.Method}
	key.SetLine(s.Line())
	return &ast.AttrGetExpr{Object: s.Name.Receiver, Key: key}
}

func (c *compiler) local(s *ast.LocalAssignStmt) func(m *Machine) flow {
	// Only its last line tells "local function f", which sees itself, from "local f = function".
	if s.LastLine() != 0 {
		v := c.declare(s, s.Names...)[0]
		closure := c.expression(s.Exprs[0])
		return func(m *Machine) flow {
			v.declare(m, lua.Nil)
			v.set(m, closure(m))
			return proceeded
		}
	}
	values := c.list(s.Exprs)
	variables := c.declare(s, s.Names...)
	return func(m *Machine) flow {
		base := len(m.stack)
		values.push(m)
		m.declareAll(variables, base)
		return proceeded
	}
}

// declareAll takes the values from base off the stack, and gives them to new variables.
func (m *Machine) declareAll(variables []*variable, base int) {
	m.setTop(base + len(variables))
	for i, v := range variables {
		v.declare(m, m.stack[base+i])
	}
	m.setTop(base)
}

// A target is something to assign to. Its operands, a table and a key or none,
// are on the stack from at on when set is called.
type target struct {
	operands list
	set      func(m *Machine, at int, v Value)
}

func (c *compiler) target(e ast.Expr) target {
	c.steps++
	if field, ok := e.(*ast.AttrGetExpr); ok {
		from, line := c.originOf(field.Object), field.Key.Line()
		return target{
			list{single: []expression{c.expression(field.Object), c.expression(field.Key)}},
			func(m *Machine, at int, v Value) {
				m.line = line
				m.setIndex(m.stack[at], m.stack[at+1], v, from)
			},
		}
	}
	name := e.(*ast.IdentExpr).Value
	switch local := c.lookUp(name); {
	case local == nil:
		key := Value(lua.String(name))
		return target{set: func(m *Machine, _ int, v Value) { m.setIndex(m.globals, key, v, origin{}) }}
	case local.owner == c.scope:
		return target{set: func(m *Machine, _ int, v Value) { local.set(m, v) }}
	default:
		i := c.upvalue(e, local)
		return target{set: func(m *Machine, _ int, v Value) { m.function.cells[i].Value = v }}
	}
}

// assignment evaluates everything from the left, and then assigns from the right, as Lua does.
func (c *compiler) assignment(left, right []ast.Expr) func(m *Machine) flow {
	targets := make([]target, len(left))
	for i, e := range left {
		targets[i] = c.target(e)
	}
	values := c.list(right)
	return func(m *Machine) flow {
		for i := range targets {
			targets[i].operands.push(m)
		}
		base := len(m.stack)
		values.push(m)
		m.setTop(base + len(targets))
		at := base
		for i := len(targets) - 1; i >= 0; i-- {
			at -= len(targets[i].operands.single)
			targets[i].set(m, at, m.stack[base+i])
		}
		m.setTop(at)
		return proceeded
	}
}

func (c *compiler) returning(exprs []ast.Expr) func(m *Machine) flow {
	if len(exprs) == 1 && isOpen(exprs[0]) {
		if call, ok := exprs[0].(*ast.FuncCallExpr); ok {
			return c.callSite(call).tailCall
		}
	}
	values := c.list(exprs)
	return func(m *Machine) flow {
		values.push(m)
		return returned
	}
}

// condition compiles an expression that is charged each time that it is tested.
func (c *compiler) condition(e ast.Expr) func(m *Machine) bool {
	before := c.steps
	value := c.expression(e)
	steps := c.steps - before
	c.steps, c.breadth = before, max(c.breadth, steps)
	return func(m *Machine) bool {
		m.step(steps)
		return lua.IsTrue(value(m))
	}
}

// conditional lays a chain of elseif out flat, so that it may have any length.
func (c *compiler) conditional(s *ast.IfStmt) func(m *Machine) flow {
	type branch struct {
		holds func(m *Machine) bool
		body  block
	}
	var branches []branch
	var last []ast.Stmt
	for s != nil {
		branches = append(branches, branch{c.condition(s.Condition), c.block(s.Then)})
		if last, s = s.Else, nil; len(last) == 1 {
			s, _ = last[0].(*ast.IfStmt)
		}
	}
	otherwise := c.block(last)
	return func(m *Machine) flow {
		for i := range branches {
			if branches[i].holds(m) {
				return branches[i].body.run(m)
			}
		}
		return otherwise.run(m)
	}
}
