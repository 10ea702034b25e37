package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"holdfast/core/acl"
)

// guard lets through those who may run a command that shows as much as next does.
func (s *Server) guard(next http.Handler, command ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r, command) != nil {
			next.ServeHTTP(w, r)
		}
	})
}

// statusCommand is what a reader of the status page must be allowed.
var statusCommand = []string{"raft", "nodes"}

// admit returns the request's user, if that may run the command. Else it answers, and returns nil.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, command []string) *acl.User {
	if s.needsCertificate && len(r.TLS.VerifiedChains) == 0 {
		http.Error(w, "this page needs a client certificate", http.StatusForbidden)
		return nil
	}
	name, password := credentials(r)
	user, err := s.clients.Authorize(name, password, command...)
	switch _, denied := errors.AsType[*acl.Denial](err); {
	case errors.Is(err, acl.ErrNoAuth), errors.Is(err, acl.ErrWrongPassword):
		w.Header().Add("WWW-Authenticate", `Basic realm="Holdfast", charset="UTF-8"`)
		w.Header().Add("WWW-Authenticate", `Bearer realm="Holdfast"`)
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case denied:
		http.Error(w, err.Error(), http.StatusForbidden)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		return user
	}
	return nil
}

// credentials returns empty strings if there are none. A bearer token is the
// default user's password.
func credentials(r *http.Request) (user, password string) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return "", strings.TrimLeft(token, " ")
	}
	user, password, _ = r.BasicAuth()
	return user, password
}

// privateSuffixes end names that nobody can register.
var privateSuffixes = []string{".localhost", ".local", ".internal"}

// unlessRebound keeps an open node's answer from other web sites. Any of them can
// point its own name at the node, and have a visitor's browser read it.
func (s *Server) unlessRebound(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		private := !strings.Contains(name, ".") || net.ParseIP(name) != nil || slices.Contains(privateSuffixes, path.Ext(name))
		if !private && s.isOpen() {
			http.Error(w, "the node has no password, so ask for it by its IP address, as localhost, or by a name without dots", http.StatusMisdirectedRequest)
			return
		}
		next(w, r)
	}
}

func (s *Server) isOpen() bool {
	_, err := s.clients.Authorize("", "")
	return err == nil
}
