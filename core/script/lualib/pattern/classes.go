package pattern

// classAt returns the part of the pattern at p that stands for one byte: a
// literal, a dot, an escape or a set.
func (m *Matcher) classAt(p int) string {
	end := p + 1
	switch m.pattern[p] {
	case '%':
		if end++; end > len(m.pattern) {
			m.fail("malformed pattern (ends with '%')")
		}
	case '[':
		if byteAt(m.pattern, end) == '^' {
			end++
		}
		// The first member may be a ].
		for first := end; end == first || byteAt(m.pattern, end) != ']'; end++ {
			m.tick(1)
			if end >= len(m.pattern) {
				m.fail("malformed pattern (missing ']')")
			}
			if m.pattern[end] == '%' {
				end++
			}
		}
		end++
	}
	return m.pattern[p:end]
}

// accepts reports whether the subject has a byte of that class at s.
func (m *Matcher) accepts(class string, s int) bool {
	if s >= len(m.subject) {
		return false
	}
	m.tick(len(class))
	c := m.subject[s]
	switch class[0] {
	case '.':
		return true
	case '%':
		return inEscape(class[1], c)
	case '[':
		return inSet(class, c)
	}
	return class[0] == c
}

// inSet takes a set with its brackets.
func inSet(set string, c byte) bool {
	i, end, wanted := 1, len(set)-1, true
	if set[i] == '^' {
		i, wanted = 2, false
	}
	for i < end {
		var found bool
		switch {
		case set[i] == '%':
			found, i = inEscape(set[i+1], c), i+2
		case set[i+1] == '-' && i+2 < end:
			found, i = set[i] <= c && c <= set[i+2], i+3
		default:
			found, i = set[i] == c, i+1
		}
		if found {
			return wanted
		}
	}
	return !wanted
}

// inEscape reports whether % and that letter stand for c, in the C locale.
func inEscape(letter, c byte) bool {
	var found bool
	switch letter {
	case 'a', 'A':
		found = isLetter(c)
	case 'c', 'C':
		found = c < ' ' || c == 0x7f
	case 'd', 'D':
		found = isDigit(c)
	case 'l', 'L':
		found = isLower(c)
	case 'p', 'P':
		found = '!' <= c && c <= '~' && !isLetter(c) && !isDigit(c)
	case 's', 'S':
		found = c == ' ' || '\t' <= c && c <= '\r'
	case 'u', 'U':
		found = isLetter(c) && !isLower(c)
	case 'w', 'W':
		found = isLetter(c) || isDigit(c)
	case 'x', 'X':
		found = isDigit(c) || isLetter(c) && c|0x20 <= 'f'
	case 'z', 'Z':
		found = c == 0
	default:
		return letter == c
	}
	return found == isLower(letter)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
