package grammar

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode"
)

func literal(text string) part {
	return func(_ *rand.Rand, args []string) []string { return append(args, text) }
}

func keyword(word string) part {
	return func(r *rand.Rand, args []string) []string {
		lowerPercent := [...]int{0, 0, 50, 100}[r.IntN(4)]
		return append(args, strings.Map(func(c rune) rune {
			if r.IntN(100) < lowerPercent {
				return unicode.ToLower(c)
			}
			return c
		}, word))
	}
}

func integer(low, high int) part {
	return func(r *rand.Rand, args []string) []string {
		return append(args, strconv.Itoa(low+r.IntN(high-low+1)))
	}
}

func sequence(parts []part) part {
	return func(r *rand.Rand, args []string) []string {
		for _, p := range parts {
			args = p(r, args)
		}
		return args
	}
}

func repeated(p part, least, most int) part {
	return func(r *rand.Rand, args []string) []string {
		for range least + r.IntN(most-least+1) {
			args = p(r, args)
		}
		return args
	}
}

func joined(left, right part) part {
	return func(r *rand.Rand, args []string) []string {
		return append(args, strings.Join(right(r, left(r, nil)), ""))
	}
}

func counted(p part) part {
	return func(r *rand.Rand, args []string) []string {
		items := p(r, nil)
		return append(append(args, strconv.Itoa(len(items))), items...)
	}
}
