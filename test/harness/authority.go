package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A Certificate is one for tests, in memory and in PEM files.
type Certificate struct {
	tls.Certificate
	CertFile, KeyFile string
}

// An Authority issues certificates that are good for clients, and for servers on 127.0.0.1.
type Authority struct {
	Certificate
	t T
}

// NewAuthority returns one that nobody trusts yet.
func NewAuthority(t T) *Authority {
	t.Helper()
	a := &Authority{t: t}
	a.Certificate = a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "authority " + rand.Text()}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	return a
}

// Issue returns a new certificate that lasts for a day.
func (a *Authority) Issue() Certificate { return a.IssueUntil(time.Now().Add(24 * time.Hour)) }

// IssueUntil returns a new certificate that expires then.
func (a *Authority) IssueUntil(expiry time.Time) Certificate {
	return a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "holdfast"}, NotAfter: expiry, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
}

// ClientConfig returns the settings of a client that trusts the authority, and shows these certificates.
func (a *Authority) ClientConfig(own ...Certificate) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.RootCAs.AddCert(a.Leaf)
	for _, c := range own {
		config.Certificates = append(config.Certificates, c.Certificate)
	}
	return config
}

func (a *Authority) sign(template *x509.Certificate) Certificate {
	check := func(err error) {
		if err != nil {
			a.t.Fatalf("making a certificate: %v", err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	issuer, issuerKey := a.Leaf, a.PrivateKey
	if template.IsCA {
		issuer, issuerKey = template, key
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)

	dir := a.t.TempDir()
	c := Certificate{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	check(os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	check(os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	c.Certificate, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	check(err)
	return c
}
