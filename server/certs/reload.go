package certs

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

// Files are what a listener needs.
type Files struct {
	Cert, Key string
	ClientCA  string // empty: clients need no certificate
}

// ServerConfig returns settings that follow the files. Each handshake looks
// whether they have changed, which costs far less than its cryptography. Files
// that are unusable leave the last good ones in force.
func ServerConfig(files Files, logger hclog.Logger) (*tls.Config, error) {
	r := &reloader{files: files, logger: logger, loaded: files.fingerprint()}
	config, err := files.read()
	if err != nil {
		return nil, err
	}
	// Only a warning: the cluster needs this node's vote all the same.
	if err := files.checkDates(config); err != nil {
		logger.Warn("clients will refuse the TLS certificate", "cause", err)
	}
	r.config.Store(config)
	return &tls.Config{GetConfigForClient: r.current, ClientAuth: config.ClientAuth}, nil
}

// Lenient returns the result of ServerConfig without its demand for a client
// certificate, and whether it had one. A certificate that is shown must be good.
func Lenient(strict *tls.Config) (lenient *tls.Config, demanded bool) {
	if strict.ClientAuth == tls.NoClientCert {
		return strict, false
	}
	return &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		config, err := strict.GetConfigForClient(hello)
		if err != nil {
			return nil, err
		}
		config = config.Clone()
		config.ClientAuth = tls.VerifyClientCertIfGiven
		return config, nil
	}}, true
}

type reloader struct {
	files  Files
	logger hclog.Logger
	config atomic.Pointer[tls.Config]

	mu        sync.Mutex
	loaded    fingerprint // of the files that config came from
	complaint string      // the last that was logged
}

func (r *reloader) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	if r.mu.TryLock() { // a slow disk holds up one handshake, and not all
		r.reload()
		r.mu.Unlock()
	}
	return r.config.Load(), nil
}

func (r *reloader) reload() {
	found := r.files.fingerprint()
	if found == r.loaded {
		r.complaint = ""
		return
	}
	config, err := r.files.read()
	if err == nil {
		err = r.files.checkDates(config)
	}
	if err != nil {
		if err.Error() != r.complaint {
			r.complaint = err.Error()
			r.logger.Error("cannot use the changed TLS files, so the old ones stay in force", "cause", err)
		}
		return
	}
	r.loaded, r.complaint = found, ""
	r.config.Store(config)
	leaf := config.Certificates[0].Leaf
	r.logger.Info("reloaded the TLS files", "serial", leaf.SerialNumber.Text(16), "expires", leaf.NotAfter.Format(time.RFC3339))
}

// A fingerprint goes by content: times and sizes can stay the same through a change.
type fingerprint [3][sha256.Size]byte

func (f Files) fingerprint() (sums fingerprint) {
	for i, file := range []string{f.Cert, f.Key, f.ClientCA} {
		if content, err := os.ReadFile(file); err == nil { // else read says what is wrong
			sums[i] = sha256.Sum256(content)
		}
	}
	return sums
}

func (f Files) read() (*tls.Config, error) {
	pair, err := ReadPair(f.Cert, f.Key)
	if err != nil {
		return nil, err
	}
	// Without tickets, every connection is judged by the files of its own time.
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
	if f.ClientCA != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = ReadAuthorities(f.ClientCA)
	}
	return config, err
}

func (f Files) checkDates(config *tls.Config) error {
	leaf := config.Certificates[0].Leaf
	if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return fmt.Errorf("%s is valid only from %s to %s", f.Cert, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}
