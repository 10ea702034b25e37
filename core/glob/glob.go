// Package glob matches the patterns of KEYS and its relatives, byte by byte:
//
//	?       any byte
//	*       any run of bytes
//	[a-cx]  a byte of the class; [^a-cx] a byte outside it
//	\c      c itself, also inside a class
//
// No pattern is malformed, and the corners are Redis's. A class that is not
// closed runs to the end of the pattern. "[]" matches nothing. A range may be
// given backwards, may end in "]", and orders bytes as signed, as Redis does on
// amd64. A backslash at the very end stands for itself. Of the patterns made of
// stars, only "*" matches the empty string.
package glob

import "math"

// Match reports whether all of s matches pattern. It allocates nothing, and its
// time is at worst proportional to the product of the two lengths.
func Match(pattern, s string) bool {
	steps := math.MaxInt
	return MatchWithin(pattern, s, &steps)
}

// MatchWithin is Match that takes a step from *steps each time it looks at a byte
// of the pattern. Once they are below 0 it gives up, and reports false.
func MatchWithin(pattern, s string, steps *int) bool {
	if s == "" {
		return pattern == "" || pattern == "*"
	}
	// Only the latest star ever needs to take more: whatever an earlier one
	// could take in addition, the latest can take instead.
	var afterStar, afterTaken string
	starred := false
	for *steps >= 0 {
		if pattern != "" && pattern[0] == '*' {
			pattern = pattern[1:]
			*steps--
			if pattern == "" {
				return true
			}
			starred, afterStar, afterTaken = true, pattern, s
			continue
		}
		if s == "" {
			return pattern == ""
		}
		rest, ok := matchByte(pattern, s[0])
		if *steps -= len(pattern) - len(rest); ok {
			pattern, s = rest, s[1:]
			continue
		}
		if !starred {
			return false
		}
		afterTaken = afterTaken[1:]
		pattern, s = afterStar, afterTaken
	}
	return false
}

// matchByte matches c against the first element of pattern, which is not a star.
func matchByte(pattern string, c byte) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchClass(pattern[1:], c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return pattern[2:], pattern[1] == c
	}
	return pattern[1:], pattern[0] == c
}

// matchClass matches c against the class whose "[" came just before class.
func matchClass(class string, c byte) (rest string, ok bool) {
	negated := class != "" && class[0] == '^'
	if negated {
		class = class[1:]
	}
	found := false
	for class != "" {
		switch {
		case class[0] == '\\' && len(class) > 1:
			found, class = found || class[1] == c, class[2:]
		case class[0] == ']':
			return class[1:], found != negated
		case len(class) > 2 && class[1] == '-':
			from, to := int8(class[0]), int8(class[2])
			found, class = found || min(from, to) <= int8(c) && int8(c) <= max(from, to), class[3:]
		default:
			found, class = found || class[0] == c, class[1:]
		}
	}
	return "", found != negated
}
