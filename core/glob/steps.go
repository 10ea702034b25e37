package glob

// MaxSteps bounds the work of Match beyond the plain bytes with which pattern and s both start.
func MaxSteps(pattern, s string) int {
	for i := range len(pattern) {
		switch c := pattern[i]; {
		case pattern[i:] == "*":
			return 0
		case c == '*' || c == '?' || c == '[' || c == '\\':
			return (len(pattern) - i) * (len(s) - i + 1)
		case i == len(s) || s[i] != c:
			return 0
		}
	}
	return 0
}
