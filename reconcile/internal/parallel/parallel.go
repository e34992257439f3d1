// Package parallel runs a function over a list on several goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for every element, on all processors.
func Each[T any](list []T, do func(T)) { EachAtOnce(runtime.GOMAXPROCS(0), list, do) }

// EachAtOnce calls do for every element, so many at a time.
func EachAtOnce[T any](workers int, list []T, do func(T)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(workers, len(list)) {
		group.Go(func() {
			for i := next.Add(1); i <= int64(len(list)); i = next.Add(1) {
				do(list[i-1])
			}
		})
	}
	group.Wait()
}
