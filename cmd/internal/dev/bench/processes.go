package main

import (
	"fmt"
	"os"
	"strconv"
)

// residentMB maps each process in the rig's network namespace to its resident memory. Only what the benchmark
// started is in there, and a daemon that leaves its parent stays in it.
func (s *session) residentMB() map[int]float64 {
	ours, err := os.Readlink("/proc/self/ns/net")
	s.check(err)
	entries, err := os.ReadDir("/proc")
	s.check(err)
	resident := map[int]float64{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if namespace, _ := os.Readlink("/proc/" + entry.Name() + "/ns/net"); err != nil || namespace != ours {
			continue
		}
		var size, pages int
		counts, _ := os.ReadFile("/proc/" + entry.Name() + "/statm")
		// A process may end in between.
		if _, err := fmt.Sscan(string(counts), &size, &pages); err == nil {
			resident[pid] = float64(pages*os.Getpagesize()) / 1e6
		}
	}
	return resident
}
