// Package boltcheck checks the page tree of a Bolt file (format version 2)
// without trusting any of it, which bbolt's own check does: on a damaged page
// that one can panic on another goroutine, or recurse without end.
//
// It knows the shape that raft-boltdb makes: buckets at the top, and none
// within them. It does not look at values.
package boltcheck

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// A page starts with its id (8 bytes), kind (2), count of elements (2) and
// count of further pages that it runs on into (4). The elements follow.
const (
	pageHeaderBytes   = 16
	elementBytes      = 16
	bucketHeaderBytes = 16 // its root page, or 0 if that follows inline; then a sequence number

	branchPage = 0x01
	leafPage   = 0x02
	bucketFlag = 0x01

	metaPages = 2
)

var native = binary.NativeEndian

type checker struct {
	image     []byte
	pageBytes uint64
	reached   []bool // by page id
	lastKey   []byte // of the bucket being walked
}

// Tree checks that the pages under root lie within image and are reached once
// each, that their elements lie within them, and that keys are in order.
func Tree(image []byte, pageBytes int, root uint64) error {
	if pageBytes < pageHeaderBytes {
		return fmt.Errorf("impossible page size %d", pageBytes)
	}
	c := checker{image: image, pageBytes: uint64(pageBytes), reached: make([]bool, len(image)/pageBytes)}
	_, err := c.page(root, true)
	return err
}

// page checks a page and all beneath it, and returns its first key.
func (c *checker) page(id uint64, holdsBuckets bool) (firstKey []byte, err error) {
	pages := uint64(len(c.reached))
	if id < metaPages || id >= pages {
		return nil, fmt.Errorf("page %d is out of bounds", id)
	}
	page := c.image[id*c.pageBytes:]
	end := id + 1 + uint64(native.Uint32(page[12:]))
	if native.Uint64(page) != id || end > pages {
		return nil, fmt.Errorf("page %d has a bad header", id)
	}
	for part := id; part < end; part++ {
		if c.reached[part] {
			return nil, fmt.Errorf("page %d is used twice", part)
		}
		c.reached[part] = true
	}
	return c.elements(id, page[:(end-id)*c.pageBytes], holdsBuckets)
}

func (c *checker) elements(id uint64, page []byte, holdsBuckets bool) (firstKey []byte, err error) {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	known := kind == leafPage || kind == branchPage && count > 0
	if !known || pageHeaderBytes+count*elementBytes > len(page) {
		return nil, fmt.Errorf("page %d has a bad header", id)
	}
	for i := range count {
		var key []byte
		if element := page[pageHeaderBytes+i*elementBytes:]; kind == branchPage {
			key, err = c.branchElement(id, element, holdsBuckets)
		} else {
			key, err = c.leafElement(id, element, holdsBuckets)
		}
		if err != nil {
			return nil, err
		}
		if i == 0 {
			firstKey = key
		}
	}
	return firstKey, nil
}

// branchElement checks a key's offset (4 bytes) and length (4), and a child page (8).
func (c *checker) branchElement(id uint64, element []byte, holdsBuckets bool) (key []byte, err error) {
	key, ok := slice(element, uint64(native.Uint32(element)), native.Uint32(element[4:]))
	if !ok || bytes.Compare(key, c.lastKey) <= 0 {
		return nil, fmt.Errorf("page %d has a bad key", id)
	}
	childKey, err := c.page(native.Uint64(element[8:]), holdsBuckets)
	if err == nil && childKey != nil && bytes.Compare(key, childKey) > 0 {
		err = fmt.Errorf("page %d disagrees with a page beneath it", id)
	}
	return key, err
}

// leafElement checks flags, a key's offset and length, and the length of the
// value after the key, 4 bytes each.
func (c *checker) leafElement(id uint64, element []byte, isBucket bool) (key []byte, err error) {
	offset := uint64(native.Uint32(element[4:]))
	key, keyOK := slice(element, offset, native.Uint32(element[8:]))
	value, valueOK := slice(element, offset+uint64(len(key)), native.Uint32(element[12:]))
	if !keyOK || !valueOK || bytes.Compare(key, c.lastKey) <= 0 || isBucket != (native.Uint32(element)&bucketFlag != 0) {
		return nil, fmt.Errorf("page %d has a bad element", id)
	}
	if isBucket {
		c.lastKey = nil
		err = c.bucket(id, value)
	}
	c.lastKey = key
	return key, err
}

func (c *checker) bucket(id uint64, value []byte) (err error) {
	switch {
	case len(value) >= bucketHeaderBytes && native.Uint64(value) != 0:
		_, err = c.page(native.Uint64(value), false)
	case len(value) >= bucketHeaderBytes+pageHeaderBytes:
		_, err = c.elements(id, value[bucketHeaderBytes:], false)
	default:
		err = fmt.Errorf("page %d has a bad bucket", id)
	}
	return err
}

func slice(b []byte, offset uint64, length uint32) (part []byte, ok bool) {
	end := offset + uint64(length)
	if end > uint64(len(b)) {
		return nil, false
	}
	return b[offset:end], true
}
