package core

import (
	"strings"

	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/wire"
)

// A client sends EVALSHA, and after NOSCRIPT the same request as EVAL. Under
// ONCE the two must count as one, in whichever order a retry sends them.

// asRequested returns the name and the arguments by which ONCE knows a command.
func asRequested(spec *spec, own []string) (name string, args []string) {
	if spec.Script == nil {
		return spec.Name, own
	}
	name, sha := strings.Replace(spec.Name, "evalsha", "eval", 1), strings.ToLower(own[0])
	if name == spec.Name {
		sha = script.SHA(own[0])
	}
	return name, append([]string{sha}, own[1:]...)
}

// lacksScript reports whether a reply is that of an EVALSHA which has run nothing.
func (w wrapped) lacksScript(answer []byte) bool {
	last := w.chain[len(w.chain)-1]
	if !strings.HasPrefix(last.Name, "evalsha") {
		return false
	}
	in := wire.NewReader(answer)
	if e := reply.Next(&in); e.Kind != reply.Error || string(e.Text) != errNoScript.Error() {
		return false
	}
	// A script that is known may have returned that error itself.
	return w.state.tx.Script(strings.ToLower(w.chain.innermost(w.args)[1])) == nil
}
