package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"syscall"

	"github.com/prometheus/procfs"
)

// describeMachine names the hardware, the programs and the options behind the figures.
func describeMachine(opts *options) (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	memory, err := proc.Meminfo()
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s/%s, %d cores (%s), %d GiB; %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		cpus[0].ModelName, *memory.MemTotalBytes>>30, runtime.Version())
	for _, program := range []string{"etcd", "redis-server", "redis-benchmark"} {
		output, err := exec.Command(program, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%w: install etcd-server, redis-server and redis-tools", err)
		}
		text += fmt.Sprintf(", %s %s", program, regexp.MustCompile(`\d+\.\d+\.\d+`).Find(output))
	}
	return fmt.Sprintf("%s; `--rounds %d --scale %g`.\n", text, opts.Rounds, opts.Scale), nil
}

// shareFileLimit lets Redis open as many files as a Go program may. Go raises
// its own limit, but passes that on only once the program has set it.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}
