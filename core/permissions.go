package core

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"holdfast/core/acl"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

// The state machine checks each command against the users at its own place in the
// order. A node may refuse one earlier, but what it lets by proves nothing.

var (
	errSortByDenied  = errors.New("ERR BY option of SORT denied due to insufficient ACL permissions.")
	errSortGetDenied = errors.New("ERR GET option of SORT denied due to insufficient ACL permissions.")
)

// standsFor has the internal commands that a client's own turn into. The others are the node's.
var standsFor = map[string]string{
	transactionName: "exec", watchName: "watch", setUserName: "acl|setuser", deleteUsersName: "acl|deluser",
}

// localInfos has the server's commands and subcommands, by name. Unlike the table, a handler may read it.
var localInfos = func() map[string]*command.Info {
	byName := map[string]*command.Info{}
	for _, info := range localCommands {
		byName[info.Name] = &info
		for _, sub := range info.Subcommands {
			byName[sub.Name] = &sub
		}
	}
	return byName
}()

// accept resolves a request that its user may make, and makes that user the caller.
func (s *State) accept(user wire.UserID, args []string) (chain, error) {
	c, err := resolveChain(s.chain[:], args)
	if err == nil {
		s.caller, err = s.authorize(user, c, args)
	}
	return c, err
}

// acceptRead is accept outside the log, where the caller is the view's.
func (s *State) acceptRead(user wire.UserID, args []string, v *store.View) (*spec, error) {
	row, err := resolve(args)
	if err != nil {
		return nil, err
	}
	caller, err := s.authorize(user, chain{row}, args)
	v.SetCaller(caller)
	return row, err
}

func (s *State) authorize(user wire.UserID, c chain, args []string) (*acl.User, error) {
	caller, err := s.store.Users().Caller(user)
	if err != nil {
		return nil, err
	}
	return caller, permit(caller, c, args)
}

// permit checks a request as a whole, so that ONCE neither remembers a denial
// nor repeats a reply to a user who has lost the right to it.
func permit(u *acl.User, c chain, args []string) error {
	if u.Unrestricted() {
		return nil
	}
	for _, spec := range c {
		info := &spec.info
		if info.Flags.Has(command.Internal) {
			if info = localInfos[standsFor[spec.Name]]; info == nil {
				return nil
			}
		}
		if err := u.Check(info, args); err != nil {
			return err
		}
		args = args[spec.Keys.CommandAt:]
	}
	return nil
}

// permitQueued checks a command of a transaction, which was allowed when it was queued.
func permitQueued(u *acl.User, c chain, args []string) error {
	denial, denied := errors.AsType[*acl.Denial](permit(u, c, args))
	if !denied {
		return nil
	}
	why := map[acl.Reason]string{
		acl.Command: "execute the command or subcommand",
		acl.Key:     "touch the specified keys",
		acl.Channel: "access one of the channels used as arguments",
	}
	return fmt.Errorf("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. "+
		"This command is no longer allowed for the following reason: no permission to %s", why[denial.Reason])
}

// permit checks a command of a script, whose budget pays for each rule and argument.
func (r *scriptRun) permit(c chain, args []string, out *reply.Writer) error {
	caller := r.view.Caller()
	out.Steps += caller.RuleCount() * len(args)
	if denial, denied := errors.AsType[*acl.Denial](permit(caller, c, args)); denied {
		return errors.New("ERR ACL failure in script: " + strings.TrimPrefix(denial.Error(), "NOPERM "))
	}
	return nil
}

// Permits implements script.Host.
func (r *scriptRun) Permits(args []string) (bool, error) {
	row, err := r.admit(args)
	if errors.Is(err, errUnknownInScript) {
		return false, errUnknownToCheck
	}
	c := chain{row}
	if err == nil && row.Wrap != nil {
		c, err = r.state.scripting.resolve(r.room[:], args)
	}
	return err == nil && permit(r.view.Caller(), c, args) == nil, err
}

// Permit says why a request for that command would be refused to the user before
// anything ran: by an *acl.Denial, or because it wraps what cannot be wrapped.
// The number of args must suit the command.
func Permit(u *acl.User, info *command.Info, args [][]byte) error {
	if u.Unrestricted() && info.Keys.CommandAt == 0 {
		return nil
	}
	r := readings.Get().(*reading)
	defer readings.Put(r)
	defer r.args.release()
	words := r.args.borrow(args)
	if info.Keys.CommandAt == 0 {
		return u.Check(info, words)
	}
	var room [maxWrappers + 1]*spec
	c, err := resolveChain(room[:], words)
	if err != nil {
		return err
	}
	return permit(u, c, words)
}

// permit refuses look-ups to a user who may not read every key, since they could reach any.
func (s *sorting) permit(u *acl.User) error {
	if u.MayReadAllKeys() {
		return nil
	}
	if s.by != nil && s.by.starred {
		return errSortByDenied
	}
	for _, get := range s.gets {
		if get.starred {
			return errSortGetDenied
		}
	}
	return nil
}

// readable leaves out of a namespace the names that the caller may not read.
func readable(names namespace) namespace {
	return func(v *store.View, match func(string) bool) iter.Seq[string] {
		return names(v, func(name string) bool { return v.Caller().MayAccess(name, acl.Read) && match(name) })
	}
}
