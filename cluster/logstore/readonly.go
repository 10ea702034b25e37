package logstore

import "github.com/hashicorp/raft"

// Read lends the log in the data folder dir to look, which must not write to
// it. Unlike Open it moves nothing into Bolt, so the files stay as they are.
func Read(dir string, look func(raft.LogStore) error) error {
	env := RealStorage().environment()
	env.readOnly, env.openBolt = true, func(path string) (Bolt, error) { return openBoltAs(path, true) }
	s, err := load(dir, Options{}, env)
	if err != nil {
		return err
	}
	defer s.closeFiles() //nolint:errcheck // nothing was written
	return look(s)
}
