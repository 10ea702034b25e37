// Package certs reads the files that TLS needs, and keeps a listener's up to
// date while it runs.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
)

// ReadPair reads a certificate, with any intermediates after it, and its private key.
func ReadPair(certFile, keyFile string) (tls.Certificate, error) {
	chain, err := readPEM(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return pair, fmt.Errorf("%s and %s: %w", certFile, keyFile, err)
	}
	return pair, nil
}

// ReadAuthorities reads the certificates of one or more authorities.
func ReadAuthorities(file string) (*x509.CertPool, error) {
	content, err := readPEM(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	return pool, nil
}

// readPEM refuses a file with a broken block. The library would skip that, and
// take a half-written chain or list of authorities for a shorter one.
func readPEM(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	content = bytes.ReplaceAll(content, []byte("\ufeff"), nil) // editors add it
	whole := 0
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		whole++
	}
	if whole < bytes.Count(content, []byte("-----BEGIN")) {
		return nil, fmt.Errorf("%s has a PEM block that is cut short or damaged", file)
	}
	return content, nil
}
