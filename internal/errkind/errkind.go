// Package errkind marks the kinds of error that a face tells apart, as the API does with a status.
package errkind

import (
	"errors"
	"fmt"
)

// The kinds. Match them with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid")
)

// marked gives an error a kind without changing its words.
type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// NotFound is fmt.Errorf for something that was asked for and does not exist.
func NotFound(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), ErrNotFound}
}

// Invalid is fmt.Errorf for a request that is wrong in itself.
func Invalid(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), ErrInvalid}
}
