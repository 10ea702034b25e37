package cli

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdfast/cluster/backup"
	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/logstore"
	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/test/harness"
)

func mustWork(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustPrint(t *testing.T, wantStatus int, want string, args ...string) {
	t.Helper()
	if output, status := harness.Run(t, args...); status != wantStatus || !strings.Contains(output, want) {
		t.Fatalf("%q exited with %d and printed:\n%s\nwant %d and %q", args, status, output, wantStatus, want)
	}
}

// mustLeave runs a command that may change nothing in a folder.
func mustLeave(t *testing.T, folder string, wantStatus int, want string, args ...string) {
	t.Helper()
	contents := func() map[string][sha256.Size]byte {
		sums := map[string][sha256.Size]byte{}
		mustWork(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path) // a folder has none
			sums[path] = sha256.Sum256(data)
			return err
		}))
		return sums
	}
	before := contents()
	if mustPrint(t, wantStatus, want, args...); !maps.Equal(before, contents()) {
		t.Fatalf("%q changed %s", args, folder)
	}
}

func TestABackupThroughALaggingFollowerHasEveryWrite(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	follower := c.Except(leader)[0]
	follower.Pause()
	value := strings.Repeat("v", 1<<20)
	for i := range 8 {
		leader.Do("SET", fmt.Sprint("key", i), value)
	}
	conn := follower.Dial()
	conn.Send("RAFT", "BACKUP", "START")
	mustWork(t, conn.Flush(t.Context()))
	follower.Resume()
	_, err := conn.Receive(t.Context())
	harness.Eventually(t, "a backup to begin", func() error {
		if err != nil { // the follower has yet to find its leader again
			_, err = conn.Do(t.Context(), "RAFT", "BACKUP", "START")
		}
		return err
	})

	// A backup that waits for its reader holds up no write, and takes in none.
	follower.Do("FLUSHALL")
	// Once begun, it needs no other node.
	for _, other := range c.Except(follower) {
		other.Kill()
	}
	var file bytes.Buffer
	for size := -1; size < file.Len(); {
		piece, err := conn.Do(t.Context(), "RAFT", "BACKUP", "NEXT")
		mustWork(t, err)
		size = file.Len()
		file.WriteString(piece.Text)
	}
	restore := harness.Command(t, "restore", "--dry-run", "-")
	restore.Stdin = &file
	if output, err := restore.CombinedOutput(); err != nil || !strings.Contains(string(output), "Keys: 8.") {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestBackupRestoreAndRecoverRefuse(t *testing.T) {
	t.Parallel()
	c, work := harness.New(t), t.TempDir()
	node := c.Add()
	harness.StartAll(node)
	node.Do("SET", "k", strings.Repeat("v", 1<<20))
	node.Do("SEQ.CREATE", "small\n", "MAX", "99")
	file, dir := filepath.Join(work, "backup"), filepath.Join(work, "new", "data")
	mustPrint(t, 0, "Wrote "+file, "backup", file, "--addr", harness.Loopback(c.FirstPort+1)+","+node.Addr)
	good, err := harness.Command(t, "backup", "-", "--addr", node.Addr).Output()
	mustWork(t, err)

	// The next node's backup must not follow half of another.
	mustLeave(t, work, 1, "the backup failed: TRYAGAIN", "backup", file, "--addr", breakingOff(t, good[:len(good)/2])+","+node.Addr)
	mustLeave(t, work, 1, "is a folder", "backup", work, "--addr", node.Addr)
	mustLeave(t, work, 1, "in use", "restore", "--dir", node.Dir, file)
	mustLeave(t, work, 1, "in use", "recover", "--dir", node.Dir)
	node.Kill()
	mustLeave(t, work, 1, "no node answers", "backup", file, "--addr", node.Addr)
	mustLeave(t, node.Dir, 1, "is not empty", "restore", "--dir", node.Dir, file)
	mustLeave(t, work, 1, "use up the fencing tokens", "restore", "--dir", dir, "--skip", "9007199254740991", file)
	mustLeave(t, work, 2, "negative", "restore", "--dir", dir, "--skip=-1", file)
	mustLeave(t, work, 0, `sequence "small\n" of database 0`, "restore", "--dir", dir, "--dry-run", file)
	mustLeave(t, node.Dir, 0, "dry run", "recover", "--dir", node.Dir, "--dry-run")
	mustLeave(t, work, 1, "there is no folder", "recover", "--dir", dir)
	mustLeave(t, work, 1, "holds no cluster's data", "recover", "--dir", work)

	damaged := bytes.Clone(good)
	damaged[len(good)/2]++
	for cause, content := range map[string][]byte{
		"cut short":             good[:len(good)-1],
		"wrong checksum":        damaged,
		"not a Holdfast backup": []byte("REDIS0010"),
		"format version 2":      disk.Format{Magic: "holdfast backup", Version: 2}.Seal(nil),
		"format is version 2":   backupOf(t, func(w io.Writer) error { _, err := io.WriteString(w, "HOLDFAST-STATE\n\x02"); return err }),
		"its age is unknown":    backupOf(t, stateAt(t, time.Now().Add(time.Hour)).Write),
	} {
		mustWork(t, os.WriteFile(file, content, 0o600))
		mustLeave(t, work, 1, cause, "restore", "--dir", dir, file)
	}
	mustWork(t, os.WriteFile(file, backupOf(t, stateAt(t, time.Now().Add(time.Hour)).Write), 0o600))
	mustPrint(t, 0, "The next token is 8.", "restore", "--dry-run", "--skip", "7", file)

	identity := filepath.Join(node.Dir, "identity")
	mustWork(t, os.WriteFile(identity, disk.Format{Magic: "holdfast identity", Version: 2}.Seal(wire.AppendBytes(nil, "n1")), 0o600))
	mustLeave(t, node.Dir, 1, "format version 2", "recover", "--dir", node.Dir)
	mustLeave(t, node.Dir, 1, "format version 2", "serve", "--dir", node.Dir, "--listen", node.Addr)
	mustWork(t, os.WriteFile(identity, nil, 0o600))
	mustLeave(t, node.Dir, 1, "or restore a backup", "recover", "--dir", node.Dir)
}

// breakingOff returns the address of a node that sends one piece of a backup, and is then unavailable.
func breakingOff(t *testing.T, piece []byte) (addr string) {
	t.Helper()
	listener, err := net.Listen("tcp", harness.Loopback(0))
	mustWork(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = conn.Read(make([]byte, 1))
			fmt.Fprintf(conn, "+OK\r\n$%d\r\n%s\r\n-TRYAGAIN no leader\r\n", len(piece), piece)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return listener.Addr().String()
}

func backupOf(t *testing.T, writeState func(io.Writer) error) []byte {
	t.Helper()
	var file bytes.Buffer
	mustWork(t, backup.Write(&file, backup.Header{Cluster: "old"}, writeState))
	return file.Bytes()
}

func stateAt(t *testing.T, at time.Time) *fsm.Snapshot {
	t.Helper()
	m := fsm.New(nil)
	mustWork(t, m.Apply(fsm.Position{Index: 1, Term: 1}, (&fsm.Entry{Op: fsm.OpTick, ElapsedUs: at.UnixMicro()}).Encode()))
	return m.Snapshot()
}

func TestTheSkipFollowsTheAgeAndTwoRestoresAreNoCluster(t *testing.T) {
	t.Parallel()
	c, file, taken := harness.New(t), filepath.Join(t.TempDir(), "backup"), time.Now().Add(-time.Hour)
	mustWork(t, os.WriteFile(file, backupOf(t, stateAt(t, taken).Write), 0o600))
	first, second := c.Add(), c.Add()
	for _, node := range c.Nodes {
		mustPrint(t, 0, "new cluster of one node, "+node.ID, "restore", "--id", node.ID, "--dir", node.Dir, file)
		node.Flags = []string{"--cluster-secret", harness.Secret, "--initial-cluster", "n1=" + first.PeerAddr + ",n2=" + second.PeerAddr}
	}
	harness.StartAll(first)
	if token := first.Do("LOCK.ACQUIRE", "job", "1000").Int; token <= 3601e6 || token > time.Since(taken).Microseconds()+1e6+1 {
		t.Errorf("the first token, an hour after the backup, is %d", token)
	}
	second.Launch()
	if status := second.Wait(); status != 1 || !strings.Contains(second.Output(), "from the same cluster as this one") {
		t.Errorf("exited with %d: %s", status, second.Output())
	}

	// A folder that has its first entry, and a recovered one, start like any other.
	first.Do("SET", "k", "v")
	first.Kill()
	harness.StartAll(first)
	first.Kill()
	mustPrint(t, 0, "Keys: 1.", "recover", "--dir", first.Dir)
	harness.StartAll(first)

	// A joiner that stopped just after it was sent the first snapshot must not take that for its own restore.
	second.Wipe()
	dir, err := datadir.OpenUnused(second.Dir)
	mustWork(t, err)
	_, err = dir.Replace(second.ID, func(path string, identity *datadir.Identity) error {
		identity.Cluster = first.Info("raft", "raft_cluster_id")
		log, err := logstore.Open(logstore.RealStorage(), path, logstore.Options{})
		mustWork(t, err)
		return errors.Join(log.Close(), os.CopyFS(filepath.Join(path, datadir.SnapshotDir), os.DirFS(filepath.Join(first.Dir, datadir.SnapshotDir))))
	})
	mustWork(t, errors.Join(err, dir.Close()))
	harness.StartAll(second)
	c.AwaitVoters(first, second)
	c.CheckDigests()
}
