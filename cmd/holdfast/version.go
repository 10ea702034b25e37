package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"holdfast/cluster/disk"
)

const version = "0.1.0"

type versionCmd struct{}

func (versionCmd) Run() error {
	fmt.Printf("holdfast %s\ncommit:  %s\ngo:      %s %s/%s\nformats: %d\n",
		version, commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH, disk.FormatVersion)
	return nil
}

// commit returns what the go command has recorded, so it needs no linker flag.
func commit() string {
	revision, remark := "unknown", ""
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			switch {
			case setting.Key == "vcs.revision":
				revision = setting.Value
			case setting.Key == "vcs.modified" && setting.Value == "true":
				remark = " (modified)"
			}
		}
	}
	return revision + remark
}
