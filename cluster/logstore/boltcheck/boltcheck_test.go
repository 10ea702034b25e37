package boltcheck

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
)

// Small pages give a deep tree from few entries.
const testPageBytes = 1024

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// evolve appends to a bucket and cuts both its ends, and shows visit the file after each transaction.
func evolve(t testing.TB, transactions int, visit func(image []byte, root uint64)) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{PageSize: testPageBytes, NoSync: true, NoGrowSync: true, NoFreelistSync: true})
	must(t, err)
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 1))
	key := func(index int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(index)) }
	first, end := 0, 0
	for round := range transactions {
		must(t, db.Update(func(tx *bbolt.Tx) error {
			_, err := tx.CreateBucketIfNotExists([]byte("conf"))
			must(t, err)
			logs, err := tx.CreateBucketIfNotExists([]byte("logs"))
			must(t, err)
			for range random.IntN(end-first+1) * (round % 3 / 2) {
				if round%2 == 0 {
					must(t, logs.Delete(key(first)))
					first++
				} else {
					end--
					must(t, logs.Delete(key(end)))
				}
			}
			for range random.IntN(200) * (1 - round%3/2) {
				must(t, logs.Put(key(end), make([]byte, random.IntN(1<<random.IntN(12)))))
				end++
			}
			return nil
		}))
		image, err := os.ReadFile(path)
		must(t, err)
		must(t, db.View(func(tx *bbolt.Tx) error {
			visit(image[:tx.Size()], uint64(tx.Cursor().Bucket().Root()))
			return nil
		}))
	}
}

func TestAcceptsAllThatBoltWrites(t *testing.T) {
	evolve(t, 400, func(image []byte, root uint64) { must(t, Tree(image, testPageBytes, root)) })
}

func TestRefusesACycle(t *testing.T) {
	image := make([]byte, 3*testPageBytes)
	page := image[2*testPageBytes:]
	native.PutUint64(page, 2)
	native.PutUint16(page[8:], branchPage)
	native.PutUint16(page[10:], 1)
	element := page[pageHeaderBytes:]
	native.PutUint32(element, elementBytes)
	native.PutUint32(element[4:], 1)
	native.PutUint64(element[8:], 2)
	if err := Tree(image, testPageBytes, 2); err == nil || err.Error() != "page 2 is used twice" {
		t.Fatalf("Tree = %v", err)
	}
}

// FuzzTree overwrites part of a sound file. bbolt must be able to open what passes.
func FuzzTree(f *testing.F) {
	var sound []byte
	var root uint64
	evolve(f, 1, func(image []byte, at uint64) { sound, root = image, at })
	f.Add(uint16(root), uint16(12), []byte{1})
	f.Add(uint16(5), uint16(pageHeaderBytes), []byte{1, 2})
	path := filepath.Join(f.TempDir(), "db")
	f.Fuzz(func(t *testing.T, page, offset uint16, patch []byte) {
		image := slices.Clone(sound)
		copy(image[max(metaPages*testPageBytes, (int(page)*testPageBytes+int(offset)%testPageBytes)%len(image)):], patch)
		if Tree(image, testPageBytes, root) != nil {
			return
		}
		must(t, os.WriteFile(path, image, 0o600))
		db, err := bbolt.Open(path, 0, &bbolt.Options{NoFreelistSync: true})
		must(t, err)
		must(t, db.Close())
	})
}
