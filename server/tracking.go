package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdfast/cluster/api"
)

// This file has the subcommands of CLIENT that set up a client's cache.

// A connection's prefixes are few and short, since each is compared with each.
const (
	maxPrefixes    = 1024
	maxPrefixBytes = 1024
)

var (
	errTwoRedirects   = errors.New("ERR A client can only redirect to a single other client")
	errNoRedirect     = errors.New("ERR The client ID you want redirect to does not exist")
	errPrefixAlone    = errors.New("ERR PREFIX option requires BCAST mode to be enabled")
	errOptInBroadcast = errors.New("ERR OPTIN and OPTOUT are not compatible with BCAST")
	errOptInAndOut    = errors.New("ERR You can't specify both OPTIN mode and OPTOUT mode")
	errSwitchBcast    = errors.New("ERR You can't switch BCAST mode on/off" + beforeDisabling)
	errSwitchOpt      = errors.New("ERR You can't switch OPTIN/OPTOUT mode" + beforeDisabling)
	errPrefixLimit    = fmt.Errorf("ERR the prefixes exceed the limit of %d for one connection, of %d bytes each", maxPrefixes, maxPrefixBytes)

	errCachingMode = errors.New("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	errCachingYes  = errors.New("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	errCachingNo   = errors.New("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
)

const beforeDisabling = " before disabling tracking for this client, and then re-enabling it with a different mode."

// A trackingMode is what CLIENT TRACKING asks for.
type trackingMode struct {
	api.TrackingOptions
	broadcast, optIn, optOut bool
	redirect                 int64 // the id of the connection that gets the invalidations; 0 for the client's own
}

func (c *conn) clientTracking(args [][]byte) error {
	mode, err := c.parseTrackingMode(args[3:])
	switch {
	case err != nil:
	case is(args[2], "on"):
		err = c.startTracking(mode)
	case is(args[2], "off"):
		c.stopTracking()
	default:
		err = errSyntax
	}
	if err == nil {
		c.local.OK()
	}
	return err
}

func (c *conn) parseTrackingMode(args [][]byte) (m trackingMode, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch option := args[0]; {
		case is(option, "bcast"):
			m.broadcast = true
		case is(option, "optin"):
			m.optIn = true
		case is(option, "optout"):
			m.optOut = true
		case is(option, "noloop"):
			m.NoLoop = true
		case is(option, "prefix") && len(args) > 1:
			if args = args[1:]; len(args[0]) > maxPrefixBytes || len(m.Prefixes) == maxPrefixes {
				return m, errPrefixLimit
			}
			m.Prefixes = append(m.Prefixes, string(args[0]))
		case is(option, "redirect") && len(args) > 1:
			if args = args[1:]; m.redirect != 0 {
				return m, errTwoRedirects
			}
			if m.redirect, err = parseInt(args[0], errNotInteger); err != nil {
				return m, err
			}
			if c.server.connection(m.redirect) == nil {
				return m, errNoRedirect
			}
		default:
			return m, errSyntax
		}
	}
	return m, nil
}

// follow checks a mode against the one before it, which is nil if tracking is off,
// and takes over that one's prefixes.
func (m *trackingMode) follow(before *trackingMode) error {
	var old trackingMode
	if before != nil {
		old = *before
	}
	switch {
	case len(m.Prefixes) > 0 && !m.broadcast:
		return errPrefixAlone
	case before != nil && m.broadcast != old.broadcast:
		return errSwitchBcast
	case m.broadcast && (m.optIn || m.optOut):
		return errOptInBroadcast
	case m.optIn && m.optOut:
		return errOptInAndOut
	case m.optIn && old.optOut, m.optOut && old.optIn:
		return errSwitchOpt
	case len(m.Prefixes)+len(old.Prefixes) > maxPrefixes:
		return errPrefixLimit
	}
	if err := checkOverlap(m.Prefixes, old.Prefixes); err != nil {
		return err
	}
	if m.broadcast && len(m.Prefixes) == 0 {
		m.Prefixes = []string{""}
	}
	m.Prefixes = append(m.Prefixes, old.Prefixes...)
	slices.Sort(m.Prefixes)
	m.Prefixes = slices.Compact(m.Prefixes)
	return nil
}

func checkOverlap(added, existing []string) error {
	const overlaps = "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."

	for i, prefix := range added {
		overlapping := func(other string) bool { return strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) }
		if at := slices.IndexFunc(existing, overlapping); at >= 0 {
			return fmt.Errorf(overlaps, prefix, "an existing", existing[at])
		}
		if at := slices.IndexFunc(added[i+1:], overlapping); at >= 0 {
			return fmt.Errorf(overlaps, prefix, "another provided", added[i+1+at])
		}
	}
	return nil
}

func (c *conn) startTracking(mode trackingMode) error {
	if t := c.tracking; t != nil {
		if err := mode.follow(t.mode.Load()); err != nil {
			return err
		}
		t.mode.Store(&mode)
		t.tracker.SetOptions(mode.TrackingOptions)
		t.redirectBroken.Store(false)
		return nil
	}
	if err := mode.follow(nil); err != nil {
		return err
	}
	// No push may overtake the reply to a HELLO that is still in the buffer.
	c.pushQueue()
	c.publish()
	c.write()

	t := &tracking{conn: c}
	t.mode.Store(&mode)
	var err error
	if t.tracker, err = c.server.backend.Track(t, mode.TrackingOptions); err != nil {
		return err
	}
	c.tracking = t
	c.profile.change(func(l *labels) { l.cache = t })
	t.followUser()
	return nil
}

func (c *conn) stopTracking() {
	if c.tracking != nil {
		c.tracking.tracker.Close()
		c.tracking = nil
		c.profile.change(func(l *labels) { l.cache = nil })
	}
}

func (c *conn) clientCaching(args [][]byte) error {
	if c.tracking == nil {
		return errCachingMode
	}
	switch mode := c.tracking.mode.Load(); {
	case is(args[2], "yes") && !mode.optIn:
		return errCachingYes
	case is(args[2], "no") && !mode.optOut:
		return errCachingNo
	case !is(args[2], "yes") && !is(args[2], "no"):
		return errSyntax
	}
	c.tracking.opted = true
	c.local.OK()
	return nil
}

func (c *conn) clientGetRedirect([][]byte) error {
	c.local.Int(c.tracking.redirect())
	return nil
}

func (c *conn) clientTrackingInfo([][]byte) error {
	flags, prefixes := []string{"off"}, []string(nil)
	if t := c.tracking; t != nil {
		mode := t.mode.Load()
		flags, prefixes = []string{"on"}, mode.Prefixes
		names := []string{"bcast", "optin", "caching-yes", "optout", "caching-no", "noloop", "broken_redirect"}
		for i, set := range []bool{mode.broadcast, mode.optIn, mode.optIn && t.opted, mode.optOut, mode.optOut && t.opted, mode.NoLoop, t.redirectBroken.Load()} {
			if set {
				flags = append(flags, names[i])
			}
		}
	}
	c.local.Map(3)
	c.flagsField(flags)
	c.intField("redirect", c.tracking.redirect())
	c.local.BulkString("prefixes")
	c.list(prefixes)
	return nil
}

// redirect returns -1 for a client that does not track.
func (t *tracking) redirect() int64 {
	if t == nil {
		return -1
	}
	return t.mode.Load().redirect
}

// flags returns those of CLIENT LIST.
func (t *tracking) flags() (tracks, redirectBroken, broadcast bool) {
	if t == nil {
		return false, false, false
	}
	return true, t.redirectBroken.Load(), t.mode.Load().broadcast
}
