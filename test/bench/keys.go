package main

import (
	"fmt"
	"strings"
)

const (
	keyCount = 100_000
	million  = 1_000_000

	// randomNumber is where redis-benchmark, and so each command here, puts a number below the count of keys.
	randomNumber = "__rand_int__"
	anyKey       = "key:" + randomNumber
	get          = "GET " + anyKey
)

var (
	value = strings.Repeat("v", 64)
	set   = "SET " + anyKey + " " + value
)

// padded writes a number as redis-benchmark does.
func padded(i int) string { return fmt.Sprintf("%012d", i) }

// key returns the 16 bytes that anyKey becomes for a number.
func key(i int) string { return "key:" + padded(i) }

// forEachKey sends a command for every hundred of the first keys, with these arguments after each key.
func (t target) forEachKey(keys int, command string, after ...string) {
	const perCommand = 100
	t.load((keys+perCommand-1)/perCommand, func(nth int) []string {
		args := []string{command}
		for i := nth * perCommand; i < min((nth+1)*perCommand, keys); i++ {
			args = append(append(args, key(i)), after...)
		}
		return args
	})
}

func (t target) loadKeys(keys int) { t.forEachKey(keys, "MSET", value) }

func loadStrings(store target) { store.loadKeys(keyCount) }
