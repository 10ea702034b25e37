package interp

import (
	"github.com/yuin/gopher-lua/ast"

	"holdfast/core/script/lua"
)

// loopBody leaves the body's variables in scope.
func (c *compiler) loopBody(statements []ast.Stmt) block {
	c.loops++
	defer func() { c.loops-- }()
	return c.openBlock(statements)
}

// afterLoop returns how a loop ends whose body did not proceed.
func (f flow) afterLoop() flow {
	if f == broke {
		return proceeded
	}
	return f
}

func (c *compiler) whileLoop(s *ast.WhileStmt) func(m *Machine) flow {
	defer c.endScope(len(c.locals))
	holds, body := c.condition(s.Condition), c.loopBody(s.Stmts)
	return func(m *Machine) flow {
		for holds(m) {
			if flow := body.run(m); flow != proceeded {
				return flow.afterLoop()
			}
		}
		return proceeded
	}
}

func (c *compiler) repeatLoop(s *ast.RepeatStmt) func(m *Machine) flow {
	defer c.endScope(len(c.locals))
	body, holds := c.loopBody(s.Stmts), c.condition(s.Condition)
	return func(m *Machine) flow {
		for {
			if flow := body.run(m); flow != proceeded || holds(m) {
				return flow.afterLoop()
			}
		}
	}
}

func (c *compiler) numericLoop(s *ast.NumberForStmt) func(m *Machine) flow {
	defer c.endScope(len(c.locals))
	first, last, stride := c.expression(s.Init), c.expression(s.Limit), constant(Number(1))
	if s.Step != nil {
		stride = c.expression(s.Step)
	}
	counter, body, line := c.declare(s, s.Name)[0], c.loopBody(s.Stmts), s.Line()
	return func(m *Machine) flow {
		a, b, c := first(m), last(m), stride(m)
		m.line = line
		start, limit, step := m.loopNumber(a, "initial value"), m.loopNumber(b, "limit"), m.loopNumber(c, "step")
		// Lua begins a step early, which can round.
		for i := start - step + step; step > 0 && i <= limit || !(step > 0) && i >= limit; i += step {
			m.step(2)
			counter.declare(m, Number(i))
			if flow := body.run(m); flow != proceeded {
				return flow.afterLoop()
			}
		}
		return proceeded
	}
}

func (m *Machine) loopNumber(v Value, role string) float64 {
	f, ok := m.ToNumber(v)
	if !ok {
		m.Fail("'for' %s must be a number", role)
	}
	return f
}

func (c *compiler) genericLoop(s *ast.GenericForStmt) func(m *Machine) flow {
	defer c.endScope(len(c.locals))
	values := c.list(s.Exprs)
	variables, body, line := c.declare(s, s.Names...), c.loopBody(s.Stmts), s.Line()
	return func(m *Machine) flow {
		base := len(m.stack)
		values.push(m)
		m.setTop(base + 3)
		iterator, state, control := m.stack[base], m.stack[base+1], m.stack[base+2]
		for m.setTop(base); ; {
			m.line = line
			m.step(len(variables))
			m.stack = append(m.stack, state, control)
			if m.callNested(iterator, base); len(m.stack) == base || lua.IsNil(m.stack[base]) {
				m.setTop(base)
				return proceeded
			}
			control = m.stack[base]
			m.declareAll(variables, base)
			if flow := body.run(m); flow != proceeded {
				return flow.afterLoop()
			}
		}
	}
}
