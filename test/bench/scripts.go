package main

import "holdfast/core/script"

const unlockScript = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) else return 0 end`

var unlock = "EVALSHA " + script.SHA(unlockScript) + " 1 key:__rand_int__ " + value

func loadUnlockScript(store target, requests int) {
	loadStrings(store, requests)
	store.load(1, func(int) []string { return []string{"SCRIPT", "LOAD", unlockScript} })
}
