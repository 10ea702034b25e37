package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	placeholder    = regexp.MustCompile(`\{\{(?:(\*)|(\.\.\.)|(-?\d+)\.\.(-?\d+)|([a-z][a-z0-9-]*))\}\}`)
	spaceAtLineEnd = regexp.MustCompile(`(?m) +$`)
	bullet         = regexp.MustCompile(`(?m)^ ?\d+([)~#]) `)
)

// variables holds what replies have captured, by placeholder.
type variables map[string]string

func (v variables) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		if value, ok := v[name]; ok {
			return value
		}
		return name
	})
}

// match reports whether got fits want, and captures want's new variables.
func (v variables) match(want, got string) bool {
	want = v.expand(want)
	holes, literals := placeholder.FindAllStringSubmatch(want, -1), placeholder.Split(want, -1)
	if holes == nil {
		return want == got
	}
	pattern := regexp.QuoteMeta(literals[0])
	for i, hole := range holes {
		if hole[2] != "" {
			pattern += `((?s:.*))`
		} else {
			pattern += `(.*)`
		}
		pattern += regexp.QuoteMeta(literals[i+1])
	}
	fillings := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(got)
	if fillings == nil {
		return false
	}
	for i, hole := range holes {
		filling, low, high, name := fillings[i+1], hole[3], hole[4], hole[5]
		if low != "" && !isBetween(filling, low, high) {
			return false
		}
		if name != "" {
			if earlier, ok := v[hole[0]]; ok && earlier != filling {
				return false
			}
			v[hole[0]] = filling
		}
	}
	return true
}

func isBetween(text, lowText, highText string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	low, _ := strconv.ParseInt(lowText, 10, 64)
	high, _ := strconv.ParseInt(highText, 10, 64)
	return err == nil && low <= n && n <= high
}

// sortElements puts the elements of a printed aggregate, groupSize at a time,
// in a canonical order. They lose their numbers, and keep the mark of the type.
func sortElements(printed string, groupSize int) string {
	elements := strings.Split(bullet.ReplaceAllString(printed, "\x00$1 "), "\n\x00")
	elements[0] = strings.TrimPrefix(elements[0], "\x00")
	var groups []string
	for group := range slices.Chunk(elements, groupSize) {
		groups = append(groups, strings.Join(group, "\n"))
	}
	slices.Sort(groups)
	return strings.Join(groups, "\n")
}

var countdownUnits = map[string]time.Duration{"ttl": time.Second, "pttl": time.Millisecond}

// allowRunDown widens the reply to a command that tells the time left.
func allowRunDown(command, want string, elapsed time.Duration) string {
	unit, isCountdown := countdownUnits[strings.ToLower(command)]
	left, err := strconv.ParseInt(strings.TrimPrefix(want, "(integer) "), 10, 64)
	if !isCountdown || err != nil || left <= 0 {
		return want
	}
	return fmt.Sprintf("(integer) {{%d..%d}}", max(left-int64(elapsed/unit)-1, 0), left)
}
