package acl

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdfast/core/command"
)

// The limits bound the work of a change and of a check. They decide replies, so
// they are part of the log's meaning.
const (
	// maxRules is the most passwords, patterns and command rules of one user, together.
	maxRules     = 4000
	maxRuleBytes = 1024
	// maxChangeRules leaves room for all that ACL LIST says of a user.
	maxChangeRules = maxRules + 100
)

// Separators cannot be in a name or a rule, since ACL LIST could not be read back.
const separators = " \t\n\v\f\r\x00"

var (
	errTooManyRules = fmt.Errorf("ERR the user's rules exceed the limit of %d", maxRules)

	errSyntax         = errors.New("Syntax error")
	errRuleTooLong    = fmt.Errorf("The rule exceeds the limit of %d bytes", maxRuleBytes)
	errSelector       = errors.New("Holdfast does not support selectors; make a user for each set of rules")
	errUnknownName    = errors.New("Unknown command or category name in ACL")
	errNestedArgument = errors.New("Allowing first-arg of a subcommand is not supported")
	errBadHash        = errors.New("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")
	errNoSuchPassword = errors.New("The password you are trying to remove from the user does not exist")
	errAfterAllKeys   = errors.New("Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. " +
		"Try 'resetkeys' to start with an empty list of patterns")
	errAfterAllChannels = errors.New("Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. " +
		"Try 'resetchannels' to start with an empty list of channels")
)

// ruleError quotes the rule, unless it may hold a password.
func ruleError(rule string, cause error) error {
	if concernsPassword(rule) || errors.Is(cause, errSelector) {
		rule = "(redacted)"
	}
	return fmt.Errorf("ERR Error in ACL SETUSER modifier '%s': %w", rule[:min(len(rule), maxRuleBytes)], cause)
}

func concernsPassword(rule string) bool { return strings.IndexAny(rule, "><#!") == 0 }

// Prepare makes a client's rules fit for [Table.Set] and for the log: it puts
// hashes in place of passwords, and checks the names of commands with lookup.
func Prepare(rules []string, lookup func(name []byte) *command.Info) ([]string, error) {
	if len(rules) > maxChangeRules {
		return nil, errTooManyRules
	}
	prepared := slices.Clone(rules)
	for i, rule := range rules {
		var err error
		switch sign, rest := cutSign(rule); sign {
		case '>':
			prepared[i] = "#" + string(HashOf(rest))
		case '<':
			prepared[i] = "!" + string(HashOf(rest))
		case '+', '-':
			err = checkCommandName(rest, sign == '+', lookup)
		}
		if err == nil {
			err = checkForm(prepared[i])
		}
		if err != nil {
			return nil, ruleError(rule, err)
		}
	}
	return prepared, nil
}

// checkForm refuses a rule that no user could take. It may be a mistyped password.
func checkForm(rule string) error {
	if err := new(User).apply(rule); !errors.Is(err, errNoSuchPassword) {
		return err
	}
	return nil
}

func checkCommandName(name string, allow bool, lookup func(name []byte) *command.Info) error {
	if strings.HasPrefix(name, "@") {
		return nil
	}
	parent, part, hasPart := strings.Cut(name, "|")
	info := lookup([]byte(parent))
	sub, _, nested := strings.Cut(part, "|")
	switch {
	case info == nil:
		return errUnknownName
	case !hasPart:
		return nil
	case info.Subcommand([]byte(sub)) == nil && (len(info.Subcommands) > 0 || nested), !allow && (len(info.Subcommands) == 0 || nested):
		return errUnknownName
	case nested:
		return errNestedArgument
	case part == "":
		return errSyntax
	}
	return nil
}

func cutSign(rule string) (sign byte, rest string) {
	if rule == "" {
		return 0, ""
	}
	return rule[0], rule[1:]
}

// applyAll changes a user that nobody shares yet. It keeps nothing of rules.
func (u *User) applyAll(rules []string) error {
	if len(rules) > maxChangeRules {
		return errTooManyRules
	}
	for _, rule := range rules {
		if err := u.apply(strings.Clone(rule)); err != nil {
			return ruleError(rule, err)
		}
	}
	if len(u.passwords)+u.RuleCount() > maxRules {
		return errTooManyRules
	}
	return nil
}

func (u *User) apply(rule string) error {
	switch sign, rest := cutSign(rule); {
	case rule == "":
		return nil
	case sign == '(':
		return errSelector
	case sign == '#' || sign == '!':
		return u.setPassword(Hash(rest), sign == '#')
	case len(rule) > maxRuleBytes:
		return errRuleTooLong
	case strings.ContainsAny(rule, separators):
		return errSyntax
	case sign == '+' || sign == '-':
		return u.setCommand(lowerASCII(rest), sign == '+')
	case sign == '~':
		return u.addKeys(rest, readWrite)
	case sign == '%':
		return u.addKeysWithAccess(rest)
	case sign == '&':
		return u.addChannels(rest)
	}
	return u.applyKeyword(lowerASCII(rule))
}

// spells reports whether arg is lower, but for the case of ASCII letters. Comparing
// lengths first spares copying a large value.
func spells(arg, lower string) bool { return len(arg) == len(lower) && lowerASCII(arg) == lower }

// lowerASCII leaves all other bytes as they are, and so the length too.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

func (u *User) applyKeyword(word string) error {
	switch word {
	case "on", "off":
		u.enabled = word == "on"
	case "nopass", "resetpass":
		u.noPass, u.passwords = word == "nopass", nil
	case "allcommands", "nocommands":
		u.allCommands, u.commands = word == "allcommands", nil
	case "allkeys", "resetkeys":
		u.allKeys, u.keys = word == "allkeys", nil
	case "allchannels", "resetchannels":
		u.allChannels, u.channels = word == "allchannels", nil
	case "reset":
		*u = User{id: u.id, name: u.name, version: u.version}
	case "sanitize-payload", "skip-sanitize-payload", "clearselectors":
		// They come with rules copied from Redis. There is no RESTORE, and no selector to clear.
	default:
		return errSyntax
	}
	return nil
}

func (u *User) setPassword(h Hash, valid bool) error {
	switch i := slices.Index(u.passwords, h); {
	case len(h) != 2*sha256.Size || strings.Trim(string(h), "0123456789abcdef") != "":
		return errBadHash
	case valid && i < 0:
		u.noPass, u.passwords = false, append(u.passwords, h)
	case !valid && i < 0:
		return errNoSuchPassword
	case !valid:
		u.passwords = slices.Delete(u.passwords, i, i+1)
	}
	return nil
}

// setCommand drops the rules that the new one overrides by name, so repeats do not pile up.
func (u *User) setCommand(name string, allow bool) error {
	if name == "@all" {
		u.allCommands, u.commands = allow, nil
		return nil
	}
	rule := commandRule{allow: allow, name: name}
	if category, isCategory := strings.CutPrefix(name, "@"); isCategory {
		if rule.category = command.Category(category); rule.category == 0 {
			return errUnknownName
		}
	}
	u.commands = append(slices.DeleteFunc(u.commands, func(old commandRule) bool { return rule.covers(old.name) }), rule)
	return nil
}

// addKeysWithAccess takes what follows "%", such as "R~cache:*".
func (u *User) addKeysWithAccess(rule string) error {
	letters, pattern, found := strings.Cut(rule, "~")
	var access Access
	for _, letter := range lowerASCII(letters) {
		switch letter {
		case 'r':
			access |= Read
		case 'w':
			access |= Write
		default:
			return errSyntax
		}
	}
	if !found || access == 0 {
		return errSyntax
	}
	return u.addKeys(pattern, access)
}

func (u *User) addKeys(pattern string, access Access) error {
	i := slices.IndexFunc(u.keys, func(k keyPattern) bool { return k.pattern == pattern })
	if i >= 0 {
		access |= u.keys[i].access
	}
	switch {
	case pattern == "*" && access == readWrite:
		u.allKeys, u.keys = true, nil
	case u.allKeys:
		return errAfterAllKeys
	case i >= 0:
		u.keys[i].access = access
	default:
		u.keys = append(u.keys, keyPattern{pattern, access})
	}
	return nil
}

func (u *User) addChannels(pattern string) error {
	switch {
	case pattern == "*":
		u.allChannels, u.channels = true, nil
	case u.allChannels:
		return errAfterAllChannels
	case !slices.Contains(u.channels, pattern):
		u.channels = append(u.channels, pattern)
	}
	return nil
}
