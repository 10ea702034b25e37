package peer

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net"
)

// ErrWrongSecret reports a node that holds another cluster secret.
var ErrWrongSecret = errors.New("it has a different cluster secret: give every member the same --cluster-secret")

// A Key is the TLS settings for both ends of a link. Every member derives the
// same key pair from the secret, and accepts only a peer that proves it holds
// that key. Names and dates play no part, so links depend on neither DNS nor clocks.
type Key struct {
	tls    *tls.Config
	member *tls.Config // for calling a member: the same, with memberServerName
}

// memberServerName is sent in the clear, so that a node with another secret can
// tell that a cluster takes it for a member.
const memberServerName = "member.holdfast"

// isFromMember reports whether a handshake failed because a caller, who meant to
// reach a member, did not accept this node's key.
func isFromMember(conn *tls.Conn, err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error" && conn.ConnectionState().ServerName == memberServerName // an alert, whose type is not exported
}

// NewKey derives the Key of a cluster secret.
func NewKey(secret string) (*Key, error) {
	// Whoever connects sees the public key, so guessing the secret from it is made slow.
	const rounds = 50_000
	seed, err := pbkdf2.Key(sha256.New, secret, []byte("holdfast peer links"), rounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public := ed25519.PublicKey(key[ed25519.SeedSize:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:                  tls.RequireAnyClientCert,
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true, //nolint:gosec // VerifyConnection pins the key instead
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongSecret
			}
			return nil
		},
	}
	member := config.Clone()
	member.ServerName = memberServerName
	return &Key{config, member}, nil
}
