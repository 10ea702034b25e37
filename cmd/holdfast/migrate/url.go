package migrate

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// A URL names a Redis.
type URL struct {
	Addr           string // HOST:PORT
	TLS            bool
	User, Password string
	DB             *int // nil if it names none
}

// ParseURL reads redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB]. A password
// counts unless the text has one of its own. Without a password from either,
// a lone word before the @ is the password, as it is to redis-cli.
//
// No error quotes the text, any part of which may be a misplaced password.
func ParseURL(text, password string) (u URL, err error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	if !found {
		scheme, rest = "redis", scheme
	}
	switch strings.ToLower(scheme) {
	case "redis", "valkey":
	case "rediss", "valkeys":
		u.TLS = true
	default:
		return u, errors.New("the URL must begin with redis://, or with rediss:// for TLS")
	}

	// The login is cut off here, since people leave / ? # and @ in it unescaped.
	if i := strings.LastIndexByte(rest, '@'); i >= 0 {
		user, own, both := strings.Cut(rest[:i], ":")
		if !both && password == "" {
			user, own = "", user
		}
		u.User, password, rest = unescape(user), cmp.Or(unescape(own), password), rest[i+1:]
	}
	u.Password = password

	parsed, err := url.Parse("//" + rest)
	if err != nil || parsed.Hostname() == "" {
		return URL{}, errors.New("the URL needs a host, and a port that is a number if any: redis://HOST:PORT")
	}
	if parsed.RawQuery != "" || parsed.Fragment != "" {
		return URL{}, errors.New("the URL takes no options after ? or #: write redis://USER:PASSWORD@HOST:PORT/DB")
	}
	port := cmp.Or(parsed.Port(), "6379")
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return URL{}, errors.New("the URL needs a port from 1 to 65535")
	}
	u.Addr = net.JoinHostPort(parsed.Hostname(), port)
	if path := strings.Trim(parsed.Path, "/"); path != "" {
		db, err := strconv.ParseUint(path, 10, 31)
		if err != nil {
			return URL{}, errors.New("only the number of a database may follow the URL's host and port")
		}
		u.DB = new(int(db))
	}
	return u, nil
}

// unescape takes text as it stands if a % in it begins no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
