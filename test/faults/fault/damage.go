package fault

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"holdfast/cluster/datadir"
	"holdfast/test/faults/stage"
)

var damage = []Fault{
	{Name: "flip-journal", First: true, Spends: true, Inject: func(s *stage.Stage) { flipBit(s, datadir.JournalFile) }},
	{Name: "flip-bolt", First: true, Spends: true, Inject: func(s *stage.Stage) { flipBit(s, datadir.BoltFile) }},
	{Name: "flip-snapshot", First: true, Spends: true, Inject: func(s *stage.Stage) { flipBit(s, datadir.SnapshotDir+"/*.snapshot") }},
}

// flipBit damages what a node has lately written to a file. The node refuses to
// serve, or else is made the leader, so that clients read from its state.
func flipBit(s *stage.Stage, pattern string) {
	n := s.Victim()
	s.Expect("a snapshot on "+n.ID, func() error {
		_, err := n.Ask(askTimeout, "RAFT", "SNAPSHOT")
		return err
	})
	var before []byte
	if filepath.Base(pattern) == pattern { // a snapshot is all new, and may be replaced meanwhile
		_, before = read(s, n, pattern)
	}
	time.Sleep(s.Between(100*time.Millisecond, 700*time.Millisecond))
	s.Kill(n)
	// Damage to the journal's last record looks like a torn write, and loses that
	// record. After this write the others have all that it could have held.
	s.ExpectWrites(s.Others(n)...)

	path, data := read(s, n, pattern)
	at, bit := pickByte(s, before, data), s.IntN(8)
	data[at] ^= 1 << bit
	s.Note("flip bit %d of byte %d in %s", bit, at, path)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		s.Fatalf("flipping a bit: %v", err)
	}
	s.MarkDamaged(n)
	s.Start(n)
	s.Expect(n.ID+" to refuse its data, or to lead", func() error {
		if !n.Up() {
			return nil
		}
		_, err := n.Ask(askTimeout, "RAFT", "TRANSFER", n.ID)
		return err
	})
}

// read returns the last file in n's folder that matches.
func read(s *stage.Stage, n *stage.Node, pattern string) (path string, data []byte) {
	paths, err := filepath.Glob(filepath.Join(n.Dir, pattern))
	if err == nil && len(paths) == 0 {
		err = errors.New("there is none")
	}
	if err == nil {
		path = paths[len(paths)-1]
		data, err = os.ReadFile(path)
	}
	if err != nil {
		s.Fatalf("reading %s of %s: %v", pattern, n, err)
	}
	return path, data
}

// pickByte returns the place of a byte that is not padding, and if it can, of one
// that has changed.
func pickByte(s *stage.Stage, before, after []byte) int {
	var used, changed []int
	for i, b := range after {
		if b == 0 {
			continue
		}
		if used = append(used, i); i >= len(before) || b != before[i] {
			changed = append(changed, i)
		}
	}
	if len(changed) > 0 {
		used = changed
	}
	return used[int(s.Float64()*float64(len(used)))]
}
