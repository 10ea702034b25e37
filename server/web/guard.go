package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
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
		case mayBeRebound(r) && s.clients.Authorize("", "") == nil:
			http.Error(w, "without a password, ask for a loopback address by its number or as localhost", http.StatusMisdirectedRequest)
		default:
			next.ServeHTTP(w, r)
		}
	})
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

// mayBeRebound reports a request that came over loopback under a name of the
// public DNS. Any web site can point its own name at 127.0.0.1, and have a
// visitor's browser read what is only meant for this host.
func mayBeRebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	return local != nil && local.IP.IsLoopback() &&
		strings.Contains(name, ".") && net.ParseIP(name) == nil && !strings.HasSuffix(name, ".localhost")
}
