// Package enter is the first thing that runs in a new mount namespace. It makes the mounts, gives
// up the right to undo them, and becomes the program.
//
// Go cannot run code between fork and exec, so gatekeeper starts its own program again, under the
// name Program. That is noticed while this package is initialised, not in main: the other packages
// take longer to initialise than the whole sandbox may cost. Go initialises a package as soon as its
// imports allow, so this one must import next to nothing.
package enter

// Program is the first argument of a process that is to enter a sandbox. There follow a word for
// each mount, "--", the program's file, and its own arguments. With no file, the process only exits.
// It writes why it failed, if it does, to descriptor 3.
const Program = "gatekeeper-enter-sandbox"

// A mount's word is one of these letters, and then a path with no links in it. A folder's mount
// comes before those inside it. Whatever no mount covers is read-only.
const (
	Writable     = 'w'
	ReadOnly     = 'r'
	HiddenFolder = 'd'
	HiddenFile   = 'f'
)
