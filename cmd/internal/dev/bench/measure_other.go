//go:build !linux

package main

import (
	"errors"
	"math"
	"os"
	"time"
)

// The rig runs only on Linux. These let the package compile elsewhere, so that it can say so.

func peakMB(*os.ProcessState) float64 { return math.NaN() }

func flushDisk() {}

func killAndWait(int) error { return errors.ErrUnsupported }

func (*session) cpuTime(int) time.Duration { return 0 }
