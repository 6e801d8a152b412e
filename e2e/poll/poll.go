// Package poll paces the tests' waits.
package poll

import "time"

// Rest sleeps between two looks at something that has been awaited since began. A look may start
// processes, so a long wait looks less often, and leaves the processor to what it is waiting for.
func Rest(began time.Time) {
	time.Sleep(min(20*time.Millisecond+time.Since(began)/4, 500*time.Millisecond))
}
