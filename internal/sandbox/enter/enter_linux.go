package enter

import (
	"os"
	"slices"
	"syscall"
)

const statusFile = 3

func init() {
	if len(os.Args) == 0 || os.Args[0] != Program {
		return
	}
	syscall.CloseOnExec(statusFile)
	if err := enter(os.Args[1:]); err != nil {
		_, _ = syscall.Write(statusFile, []byte(err.Error()))
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func enter(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 {
		return syscall.EINVAL
	}
	dir, err := syscall.Getwd()
	if err != nil {
		return os.NewSyscallError("find the working folder", err)
	}
	if err := mountAll(args[:end]); err != nil {
		return err
	}
	// Until this, the working folder is the one beneath the new mounts.
	if err := syscall.Chdir(dir); err != nil {
		return &os.PathError{Op: "enter", Path: dir, Err: err}
	}
	if err := DropPrivileges(); err != nil {
		return err
	}
	command := args[end+1:]
	if len(command) == 0 {
		return nil
	}
	return syscall.Exec(command[0], command[1:], os.Environ())
}
