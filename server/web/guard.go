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
		if s.needsCertificate && len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "this page needs a client certificate", http.StatusForbidden)
			return
		}
		user, password := credentials(r)
		err := s.clients.Authorize(user, password, command...)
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
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) guardAsAdmin(next http.Handler) http.Handler { return s.guard(next, "raft", "nodes") }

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
		if !private && s.clients.Authorize("", "") == nil {
			http.Error(w, "the node has no password, so ask for it by its IP address, as localhost, or by a name without dots", http.StatusMisdirectedRequest)
			return
		}
		next(w, r)
	}
}
