package postgres

import "sync"

var (
	shared      *Server
	startShared = sync.OnceValue(func() (err error) {
		shared, err = Start("fsync=off", "max_connections=400")
		return err
	})
)

// Shared returns one server for all the tests that need only a database of their own, and do not crash it.
func Shared() (*Server, error) {
	err := startShared()
	return shared, err
}

// CloseShared ends that server, if it was started. Call it once the tests are over.
func CloseShared() {
	if shared != nil {
		_ = shared.Close()
	}
}
