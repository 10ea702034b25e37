package lualib

import "strconv"

// FormatNumber writes f as Lua 5.1 does, which is C's %.14g.
func FormatNumber(f float64) string { return strconv.FormatFloat(f, 'g', 14, 64) }

// ParseNumber reads s as Lua 5.1's tonumber does.
func ParseNumber(s string) (float64, bool) {
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil
}
