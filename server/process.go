package server

import (
	"fmt"
	"os"
	"syscall"
)

// residentBytes returns the process's resident memory, where the system tells it.
func residentBytes() (size int64, known bool) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, false
	}
	var mappedPages, residentPages int64
	_, err = fmt.Sscan(string(text), &mappedPages, &residentPages)
	return residentPages * int64(os.Getpagesize()), err == nil
}

// cpuSeconds returns the processor time that the process has used.
func cpuSeconds() (system, user float64, known bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Stime.Nano()) / 1e9, float64(usage.Utime.Nano()) / 1e9, err == nil
}
