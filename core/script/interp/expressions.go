package interp

import (
	"github.com/yuin/gopher-lua/ast"

	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// An expression gives one value, and leaves the stack as high as it was.
type expression func(m *Machine) Value

// A list is expressions of which the last may give any number of values.
type list struct {
	single []expression
	rest   func(m *Machine) // pushes its values; may be nil
}

func (l *list) push(m *Machine) {
	for _, e := range l.single {
		m.Push(e(m))
	}
	if l.rest != nil {
		l.rest(m)
	}
}

func (c *compiler) list(exprs []ast.Expr) (l list) {
	for i, e := range exprs {
		if i == len(exprs)-1 && isOpen(e) {
			l.rest = c.values(e)
		} else {
			l.single = append(l.single, c.expression(e))
		}
	}
	return l
}

// isOpen reports whether an expression can give other than one value.
func isOpen(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	default:
		return false
	}
}

// values compiles a call or "...", to push all that it gives.
func (c *compiler) values(e ast.Expr) func(m *Machine) {
	defer c.descend(e)()
	if call, ok := e.(*ast.FuncCallExpr); ok {
		return c.callSite(call).call
	}
	if !c.isVariadic {
		c.fail(e, "cannot use '...' outside a vararg function near '...'")
	}
	c.usesVarargs = true
	return func(m *Machine) { m.pushAll(m.varargValues()) }
}

func constant(v Value) expression { return func(*Machine) Value { return v } }

func (c *compiler) expression(e ast.Expr) expression {
	defer c.descend(e)()
	switch e := e.(type) {
	case *ast.NilExpr:
		return constant(lua.Nil)
	case *ast.TrueExpr:
		return constant(lua.True)
	case *ast.FalseExpr:
		return constant(lua.False)
	case *ast.StringExpr:
		return constant(lua.String(e.Value))
	case *ast.NumberExpr:
		f, ok := numeral.Parse(e.Value)
		if !ok {
			c.fail(e, "malformed number near '%.80s'", e.Value)
		}
		return constant(Number(f))
	case *ast.IdentExpr:
		return c.name(e)
	case *ast.AttrGetExpr:
		object, key, from, line := c.expression(e.Object), c.expression(e.Key), c.originOf(e.Object), e.Key.Line()
		return func(m *Machine) Value {
			o, k := object(m), key(m)
			m.line = line
			return m.index(o, k, from)
		}
	case *ast.TableExpr:
		return c.constructor(e)
	case *ast.FunctionExpr:
		return c.closure(e)
	case *ast.LogicalOpExpr:
		left, right, decides := c.expression(e.Lhs), c.expression(e.Rhs), e.Operator == "or"
		return func(m *Machine) Value {
			if v := left(m); lua.IsTrue(v) == decides {
				return v
			}
			return right(m)
		}
	case *ast.RelationalOpExpr:
		return c.comparison(e)
	case *ast.ArithmeticOpExpr:
		return c.arithmetic(e)
	case *ast.StringConcatOpExpr:
		return c.concatenation(e)
	case *ast.UnaryNotOpExpr:
		operand := c.expression(e.Expr)
		return func(m *Machine) Value { return lua.Bool(!lua.IsTrue(operand(m))) }
	case *ast.UnaryMinusOpExpr:
		return c.unary(e.Expr, (*Machine).negate)
	case *ast.UnaryLenOpExpr:
		return c.unary(e.Expr, (*Machine).length)
	default:
		push := c.values(e)
		return func(m *Machine) Value {
			base := len(m.stack)
			push(m)
			return m.first(base)
		}
	}
}

func (c *compiler) name(e *ast.IdentExpr) expression {
	switch v := c.lookUp(e.Value); {
	case v == nil:
		key, line := Value(lua.String(e.Value)), e.Line()
		return func(m *Machine) Value {
			m.line = line
			return m.Index(m.globals, key)
		}
	case v.owner == c.scope:
		return v.get
	default:
		i := c.upvalue(e, v)
		return func(m *Machine) Value { return m.function.cells[i].Value }
	}
}

func (c *compiler) unary(e ast.Expr, apply func(*Machine, Value, origin) Value) expression {
	operand, from, line := c.expression(e), c.originOf(e), e.Line()
	return func(m *Machine) Value {
		v := operand(m)
		m.line = line
		return apply(m, v, from)
	}
}

func (c *compiler) comparison(e *ast.RelationalOpExpr) expression {
	left, right, line := c.expression(e.Lhs), c.expression(e.Rhs), e.Rhs.Line()
	if wanted := e.Operator == "=="; wanted || e.Operator == "~=" {
		return func(m *Machine) Value {
			a, b := left(m), right(m)
			m.line = line
			return lua.Bool(m.equal(a, b) == wanted)
		}
	}
	swapped, orEqual := e.Operator[0] == '>', len(e.Operator) == 2
	return func(m *Machine) Value {
		a, b := left(m), right(m)
		if m.line = line; swapped {
			a, b = b, a
		}
		return lua.Bool(m.less(a, b, orEqual))
	}
}

func (c *compiler) arithmetic(e *ast.ArithmeticOpExpr) expression {
	left, right, op, line := c.expression(e.Lhs), c.expression(e.Rhs), arithmetics[e.Operator], e.Rhs.Line()
	origins := &[2]origin{c.originOf(e.Lhs), c.originOf(e.Rhs)}
	c.steps += op.steps
	return func(m *Machine) Value {
		a, b := left(m), right(m)
		x, firstOK := a.(lua.Number)
		if y, ok := b.(lua.Number); firstOK && ok {
			return op.of(float64(x), float64(y))
		}
		m.line = line
		return m.calculate(op, a, b, origins)
	}
}

// concatenation joins a whole chain at once.
func (c *compiler) concatenation(e *ast.StringConcatOpExpr) expression {
	var operands list
	var origins []origin
	var line int
	for rest := ast.Expr(e); rest != nil; {
		operand := rest
		if link, ok := rest.(*ast.StringConcatOpExpr); ok {
			operand, rest = link.Lhs, link.Rhs
		} else {
			rest = nil
		}
		operands.single, origins, line = append(operands.single, c.expression(operand)), append(origins, c.originOf(operand)), operand.Line()
	}
	return func(m *Machine) Value {
		base := len(m.stack)
		operands.push(m)
		m.line = line
		return m.concatenate(base, origins)
	}
}

func (c *compiler) constructor(e *ast.TableExpr) expression {
	type field struct{ key, value expression }
	var fields []field
	var rest func(m *Machine)
	for i, f := range e.Fields {
		switch {
		case f.Key != nil:
			fields = append(fields, field{c.expression(f.Key), c.expression(f.Value)})
		case i == len(e.Fields)-1 && isOpen(f.Value):
			rest = c.values(f.Value)
		default:
			fields = append(fields, field{nil, c.expression(f.Value)})
		}
	}
	line := e.Line()
	return func(m *Machine) Value {
		// The items wait on the stack, since they win over fields with the same keys.
		t, base := lua.NewTable(m, 0), len(m.stack)
		for _, f := range fields {
			if f.key == nil {
				m.Push(f.value(m))
				continue
			}
			key, value := f.key(m), f.value(m)
			m.line = line
			m.RawSet(t, key, value)
		}
		if rest != nil {
			rest(m)
		}
		t.SetItems(m, m.stack[base:])
		m.stack = m.stack[:base]
		return t
	}
}

// A callSite is a call of a function or of a method.
type callSite struct {
	callee       expression // or the method's receiver
	method       Value      // nil for a function
	args         list
	receiverFrom origin
	from         origin
	line         int
}

func (c *compiler) callSite(e *ast.FuncCallExpr) *callSite {
	if e.Func != nil {
		return &callSite{callee: c.expression(e.Func), args: c.list(e.Args), from: c.originOf(e.Func), line: e.Line()}
	}
	return &callSite{
		callee: c.expression(e.Receiver), method: lua.String(e.Method), args: c.list(e.Args),
		receiverFrom: c.originOf(e.Receiver), from: origin{"method", e.Method}, line: e.Line(),
	}
}

// prepare pushes the arguments, and returns what to call.
func (s *callSite) prepare(m *Machine) Value {
	callee := s.callee(m)
	if s.method != nil {
		m.Push(callee)
		m.line = s.line
		callee = m.index(callee, s.method, s.receiverFrom)
	}
	s.args.push(m)
	m.line = s.line
	return callee
}

func (s *callSite) call(m *Machine) {
	base := len(m.stack)
	m.call(s.prepare(m), base, s.from)
}

// tailCall leaves a Lua function and its arguments for callLua, which reuses the frame.
func (s *callSite) tailCall(m *Machine) flow {
	base := len(m.stack)
	m.Push(lua.Nil)
	f := m.callable(s.prepare(m), base+1, s.from)
	if f.native == nil {
		m.step(callSteps)
		m.stack[base] = f
		return tailCalled
	}
	m.call(f, base+1, s.from)
	m.moveDown(base, base+1)
	return returned
}
