package journal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"holdfast/cluster/disk"
	"holdfast/cluster/disk/simdisk"
)

const (
	testPath      = "/journal"
	testRingBytes = 16 * BlockBytes
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(d *simdisk.Disk) (*Journal, error) {
	if err := Create(d, testPath, testRingBytes); err != nil {
		return nil, err
	}
	j, _, err := Open(d, testPath)
	return j, err
}

// payloadOf gives records of one to three blocks.
func payloadOf(serial uint64) []byte {
	return bytes.Repeat([]byte{byte(serial)}, []int{10, BlockBytes - recordHeaderBytes, 0, BlockBytes, 9000}[serial%5])
}

// replayed returns the serial of the last record that replays, having checked every payload.
func replayed(d *simdisk.Disk, after uint64) (last uint64, err error) {
	_, contents, err := Open(d, testPath)
	if err != nil {
		return 0, err
	}
	last = after
	_, err = contents.Replay(after, func(serial uint64, payload []byte) error {
		if last++; serial != last || !bytes.Equal(payload, payloadOf(serial)) {
			return fmt.Errorf("record %d is wrong or out of turn", serial)
		}
		return nil
	})
	return last, err
}

func TestEveryCrashOverSeveralLaps(t *testing.T) {
	simdisk.EveryCrash(t, func(d *simdisk.Disk) func(*simdisk.Disk) error {
		j, err := create(d)
		if err != nil {
			return func(after *simdisk.Disk) error {
				if names, _ := after.List("/"); !slices.Contains(names, "journal") {
					return nil
				}
				_, err := replayed(after, 0)
				return err
			}
		}
		var ends []Position
		var released uint64
		for err == nil && len(ends) < 40 {
			payload := payloadOf(uint64(len(ends) + 1))
			for !j.Fits(len(payload)) { // release as little as possible
				j.Release(ends[released])
				released++
			}
			var end Position
			if end, err = j.Append(payload); err == nil {
				ends = append(ends, end)
			}
		}
		return func(after *simdisk.Disk) error {
			last, err := replayed(after, released)
			if acknowledged := uint64(len(ends)); err == nil && last != acknowledged && last != acknowledged+1 {
				return fmt.Errorf("replayed up to %d of %d", last, acknowledged)
			}
			return err
		}
	})
}

func TestFlippedBitIsDamageUnlessInTheLastRecord(t *testing.T) {
	const records = 6
	d := simdisk.New()
	j, err := create(d)
	must(t, err)
	owners := map[int]uint64{} // of each byte of the file that matters
	for serial := uint64(1); serial <= records; serial++ {
		start := BlockBytes + int(j.End().offset)
		_, err := j.Append(payloadOf(serial))
		must(t, err)
		for i := range recordHeaderBytes + len(payloadOf(serial)) {
			owners[start+i] = serial
		}
	}
	for i := range encodeFileHeader(0, testRingBytes) {
		owners[i] = 0
	}
	for at := range BlockBytes + testRingBytes {
		if at%BlockBytes > 64 && at%251 != 0 {
			continue
		}
		d.FlipBit(testPath, at*8+at%8)
		last, err := replayed(d, 0)
		d.FlipBit(testPath, at*8+at%8)
		ok := errors.Is(err, disk.ErrDamaged)
		if owner, matters := owners[at]; !matters {
			ok = err == nil && last == records
		} else if owner == records {
			ok = err == nil && last == records-1
		}
		if !ok {
			t.Fatalf("byte %d: replayed up to %d, %v", at, last, err)
		}
	}
}

func TestPayloadCannotPassForARecord(t *testing.T) {
	d := simdisk.New()
	j, err := create(d)
	must(t, err)
	other, err := create(simdisk.New())
	must(t, err)
	payload := make([]byte, 2*BlockBytes-recordHeaderBytes)
	encodeRecord(payload[BlockBytes-recordHeaderBytes:], other.salt, 99, []byte("from another journal"))
	_, err = j.Append(payload)
	must(t, err)
	j, _, err = Open(d, testPath)
	must(t, err)
	if j.End().Serial != 1 {
		t.Fatalf("found record %d", j.End().Serial)
	}
}

func TestLimits(t *testing.T) {
	j, err := create(simdisk.New())
	must(t, err)
	if _, err := j.Append(make([]byte, j.MaxPayloadBytes()+1)); err == nil {
		t.Fatal("took an oversized payload")
	}
	for range 4 {
		_, err := j.Append(make([]byte, j.MaxPayloadBytes()))
		must(t, err)
	}
	if _, err := j.Append(nil); !errors.Is(err, ErrFull) {
		t.Fatalf("Append to a full ring = %v", err)
	}
}

// FuzzScan overwrites part of a sound journal, or cuts it short.
func FuzzScan(f *testing.F) {
	const salt, records = 7, 3
	sound := make([]byte, BlockBytes*(records+2))
	copy(sound, encodeFileHeader(salt, BlockBytes*(records+1)))
	for serial := uint64(1); serial <= records; serial++ {
		encodeRecord(sound[serial*BlockBytes:][:BlockBytes], salt, serial, []byte{byte(serial)})
	}
	f.Add(uint16(0), []byte{}, uint16(0))
	f.Add(uint16(BlockBytes+lengthAt), []byte{255, 255, 255, 255, 255, 255, 255, 255}, uint16(0))
	f.Add(uint16(17), []byte{2}, uint16(9))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte, cut uint16) {
		image := slices.Clone(sound)
		copy(image[int(at)%len(image):], patch)
		contents, err := scan(testPath, image[:len(image)-int(cut)%len(image)])
		if err != nil {
			return
		}
		var last uint64
		_, err = contents.Replay(0, func(serial uint64, payload []byte) error {
			if last++; serial != last || !bytes.Equal(payload, []byte{byte(serial)}) {
				t.Fatalf("record %d: %q", serial, payload)
			}
			return nil
		})
		if err != nil && !errors.Is(err, disk.ErrDamaged) {
			t.Fatal(err)
		}
	})
}
