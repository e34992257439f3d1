package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// sample is the cost of one run. CPU includes the children; PeakMB is that of the largest single process.
type sample struct {
	Seconds, CPU, PeakMB float64
}

// then gives the cost of s followed by next.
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
	err := cmd.Run()
	if cmd.ProcessState == nil {
		log.Fatal(err)
	}
	elapsed, state := time.Since(start), cmd.ProcessState
	result := sample{elapsed.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMB(state)}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		log.Fatal(err)
	}
	os.Exit(state.ExitCode())
}

// measureAny runs a command that may fail. All that it prints is in Stderr.
func (s *session) measureAny(box rig.Sandbox, command []string) (one sample, out rig.Output) {
	self, err := os.Executable()
	s.check(err)
	flushDisk()
	out, err = box.Run(self, append([]string{stopwatchArg}, command...)...)
	if json.Unmarshal([]byte(out.Stdout), &one) != nil {
		s.Fatalf("%v did not run: %v", command, err)
	}
	return one, out
}

// measure runs commands that must succeed, one after another, and returns their joint cost.
func (s *session) measure(box rig.Sandbox, commands ...[]string) sample {
	var total sample
	for _, command := range commands {
		one, out := s.measureAny(box, command)
		if out.Code != 0 {
			s.Fatalf("%v exits %d:\n%s", command, out.Code, out)
		}
		total = total.then(one)
	}
	return total
}

// rounds returns the results of each trial. Every round runs all the trials and starts one further on, so that
// a slow spell of the machine, or the after-effects of a heavy trial, affect all of them alike.
func rounds[T any](count int, trials []func() T) [][]T {
	results := make([][]T, len(trials))
	for round := range count {
		for step := range trials {
			i := (round + step) % len(trials)
			results[i] = append(results[i], trials[i]())
		}
	}
	return results
}

// interleave returns the median sample of each trial.
func (s *session) interleave(trials []func() sample) []sample {
	var medians []sample
	for _, all := range rounds(s.runs, trials) {
		medians = append(medians, medianSample(all))
	}
	return medians
}

func medianSample(all []sample) sample {
	return sample{
		medianOf(all, func(one sample) float64 { return one.Seconds }),
		medianOf(all, func(one sample) float64 { return one.CPU }),
		medianOf(all, func(one sample) float64 { return one.PeakMB }),
	}
}

func medianOf[T any](results []T, figure func(T) float64) float64 {
	var values []float64
	for _, one := range results {
		values = append(values, figure(one))
	}
	return median(values)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
