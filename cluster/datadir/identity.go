package datadir

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// identityFormat's version is also that of the folder's layout.
var identityFormat = disk.Format{Magic: "holdfast identity", Version: disk.FormatVersion}

const instanceBytes = 8

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// Identity is who a data folder's node is.
type Identity struct {
	Name     string
	Instance string   // random hex, made with the folder: a wiped node is a new one
	Boots    uint64   // raised durably by every Open; 1 in a new folder
	Cluster  string   // empty until formed or joined; set it only once the log store exists
	Founders []string // opaque to this package
	Contacts []string // the members' peer addresses when it joined: all it knows of them until it has a log
	Removed  bool     // the cluster has removed this node
}

// CheckName reports whether name can be a node's name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("invalid node name %.80q: use 1 to 64 letters, digits, '.', '_' and '-'", name)
	}
	return nil
}

func newIdentity(name string) Identity {
	return Identity{Name: name, Instance: randomHex(instanceBytes)}
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // documented never to fail
	return hex.EncodeToString(random)
}

func (id Identity) clone() Identity {
	id.Founders, id.Contacts = slices.Clone(id.Founders), slices.Clone(id.Contacts)
	return id
}

func (id Identity) encode() []byte {
	b := wire.AppendBytes(nil, id.Name)
	b = wire.AppendBytes(b, id.Instance)
	b = wire.AppendUint(b, id.Boots)
	b = wire.AppendBytes(b, id.Cluster)
	b = wire.AppendBool(b, id.Removed)
	for _, list := range [][]string{id.Founders, id.Contacts} {
		b = wire.AppendUint(b, uint64(len(list)))
		for _, item := range list {
			b = wire.AppendBytes(b, item)
		}
	}
	return identityFormat.Seal(b)
}

func decodeIdentity(path string, data []byte) (Identity, error) {
	payload, rest, err := identityFormat.Unseal(path, data)
	if err != nil {
		return Identity{}, err
	}
	r := wire.NewReader(payload)
	id := Identity{
		Name:     string(r.Bytes()),
		Instance: string(r.Bytes()),
		Boots:    r.Uint(),
		Cluster:  string(r.Bytes()),
		Removed:  r.Bool(),
	}
	for _, list := range []*[]string{&id.Founders, &id.Contacts} {
		for range r.Count() {
			*list = append(*list, string(r.Bytes()))
		}
	}
	if r.End() != nil || len(rest) > 0 {
		return Identity{}, disk.Damaged(path, "malformed contents")
	}
	return id, nil
}
