package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/loadout/loadout/cmd/internal/rig"
)

// sample is the cost of one run. CPU includes the children; PeakMB is that of the largest single process.
type sample struct {
	Seconds, CPU, PeakMB float64
}

// then is the cost of s followed by next.
func (s sample) then(next sample) sample {
	return sample{s.Seconds + next.Seconds, s.CPU + next.CPU, max(s.PeakMB, next.PeakMB)}
}

const stopwatchArg = "-stopwatch"

// stopwatch runs a command and prints its sample. It is a process of its own because Linux counts the memory of a
// parent towards its child's peak, and the main process holds whole workloads.
func stopwatch(command []string) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	elapsed, state := time.Since(start), cmd.ProcessState
	result := sample{elapsed.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMB(state)}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		log.Fatal(err)
	}
}

// measure runs commands that must succeed, one after another, and returns their joint cost.
func (s *session) measure(box rig.Sandbox, commands ...[]string) sample {
	self, err := os.Executable()
	s.check(err)
	flushDisk()
	var total sample
	for _, command := range commands {
		out, err := box.Run(self, append([]string{stopwatchArg}, command...)...)
		s.check(err)
		var one sample
		s.check(json.Unmarshal([]byte(out.Stdout), &one))
		total = total.then(one)
	}
	return total
}

// interleave returns the median sample of each trial. Every round runs all the trials and starts one further on, so
// that a slow spell of the machine, or the wake of a heavy trial, falls on all alike.
func (s *session) interleave(trials []func() sample) []sample {
	samples := make([][]sample, len(trials))
	for round := range s.runs {
		for step := range trials {
			i := (round + step) % len(trials)
			samples[i] = append(samples[i], trials[i]())
		}
	}
	medians := make([]sample, len(trials))
	for i, all := range samples {
		var seconds, cpu, peak []float64
		for _, one := range all {
			seconds, cpu, peak = append(seconds, one.Seconds), append(cpu, one.CPU), append(peak, one.PeakMB)
		}
		medians[i] = sample{median(seconds), median(cpu), median(peak)}
	}
	return medians
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
