package main

import (
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"holdfast/server/certs"
)

type tlsFlags struct {
	TLSCertFile     string `name:"tls-cert-file" placeholder:"FILE" help:"Speak TLS on every port for clients, with this certificate and its intermediates, in PEM. A changed file counts from the next connection."`
	TLSKeyFile      string `name:"tls-key-file" placeholder:"FILE" help:"The certificate's private key."`
	TLSClientCAFile string `name:"tls-client-ca-file" placeholder:"FILE" help:"Demand of each client a certificate from one of these authorities."`
}

func (f tlsFlags) check() error {
	switch {
	case (f.TLSCertFile == "") != (f.TLSKeyFile == ""):
		return errors.New("--tls-cert-file and --tls-key-file need each other")
	case f.TLSClientCAFile != "" && f.TLSCertFile == "":
		return errors.New("--tls-client-ca-file needs --tls-cert-file and --tls-key-file")
	}
	return nil
}

// serverTLS returns nil if TLS is off.
func (f tlsFlags) serverTLS(logger hclog.Logger) (*tls.Config, error) {
	if f.TLSCertFile == "" {
		return nil, nil
	}
	config, err := certs.ServerConfig(certs.Files{Cert: f.TLSCertFile, Key: f.TLSKeyFile, ClientCA: f.TLSClientCAFile}, logger)
	if err != nil {
		return nil, fmt.Errorf("cannot set up TLS: %w", err)
	}
	return config, nil
}
