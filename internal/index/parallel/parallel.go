// Package parallel spreads a loop over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// mostWorkers bounds memory: a worker may hold the syntax tree of a large file.
const mostWorkers = 8

// Each calls do with every number below n, in no fixed order.
func Each(n int, do func(i int)) {
	With(n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) { do(i) })
}

// With is Each for work that needs tools of its own in each goroutine.
func With[T any](n int, tools func() T, do func(tools T, i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), mostWorkers) {
		workers.Go(func() {
			own := tools()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(own, i)
			}
		})
	}
	workers.Wait()
}
