package main

import (
	"strings"
	"testing"

	"holdfast/cluster/api"
)

func TestWhatSentinelGivesOut(t *testing.T) {
	for flags, want := range map[string]api.Entrances{
		"":                              {{Client: "127.0.0.1:6379"}, {Client: "127.0.0.1:6379"}},
		"--sentinel-listen [::1]:26379": {{Client: "127.0.0.1:6379", Sentinel: "[::1]:26379"}, {Client: "127.0.0.1:6379"}},

		"--advertise a:1 --sentinel-listen :2 --external-advertise b:3 --external-sentinel-listen 0.0.0.0:4": {
			{Client: "a:1", Sentinel: "a:2"}, {Client: "b:3", Sentinel: "b:4"},
		},
		"--sentinel-listen :2 --sentinel-advertise c:5 --external-advertise b:3 --external-sentinel-listen :4 --external-sentinel-advertise d:6": {
			{Client: "127.0.0.1:6379", Sentinel: "c:5"}, {Client: "b:3", Sentinel: "d:6"},
		},
	} {
		if got := parseServe(t, t.TempDir(), strings.Fields(flags)...).Entrances; got != want {
			t.Errorf("%q gives %v, want %v", flags, got, want)
		}
	}
}
