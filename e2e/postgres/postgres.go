// Package postgres starts a PostgreSQL server for tests, in a temporary folder.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is in every URL, for tests that look for it where it should not be.
const Password = "not-a-real-password"

// ErrNotInstalled means that this machine has no PostgreSQL server.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// Server listens on a socket in its folder, and nowhere else.
type Server struct {
	bin, dir  string
	settings  []string
	owner     *syscall.Credential
	process   *exec.Cmd
	databases atomic.Int32
}

// Start makes a cluster and starts it. Settings are such as fsync=off.
func Start(settings ...string) (s *Server, err error) {
	// Debian keeps the server's programs off the PATH.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && len(found) == 0 {
		onPath, _ = filepath.EvalSymlinks(onPath)
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return nil, ErrNotInstalled
	}
	s = &Server{bin: filepath.Dir(found[len(found)-1]), settings: settings}
	// A socket's path must be short, which a test's own folder is not.
	if s.dir, err = os.MkdirTemp("/tmp", "gatekeeper-postgres-"); err != nil {
		return nil, err
	}
	if os.Getuid() == 0 { // It refuses to run as root.
		const nobody = 65534
		s.owner = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	if out, err := s.command("initdb", "--pgdata", "data", "--username", "admin", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("initdb: %w\n%s", err, out), os.RemoveAll(s.dir))
	}
	if err := s.Resume(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, s.run("CREATE ROLE gatekeeper LOGIN PASSWORD '" + Password + "'")
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) run(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, "postgres://admin@/postgres?host="+s.dir)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// Database makes an empty one, owned by a user with no other rights, and returns its URL.
func (s *Server) Database() (string, error) {
	name := fmt.Sprint("store", s.databases.Add(1))
	return "postgres://gatekeeper:" + Password + "@/" + name + "?host=" +
		s.dir, s.run("CREATE DATABASE " + name + " OWNER gatekeeper")
}

// Dump returns all that a database holds, as SQL.
func (s *Server) Dump(url string) (string, error) {
	out, err := s.command("pg_dump", url).Output()
	return string(out), err
}

// Crash ends the server with no shutdown, as a power cut would.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Resume starts it again, and waits until it answers.
func (s *Server) Resume() (err error) {
	args := []string{"-D", "data", "-k", s.dir, "-c", "listen_addresses=", "-c", "shared_buffers=32MB"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	process := s.command("postgres", args...)
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if err = s.run("SELECT 1"); err == nil {
			break
		}
	}
	return err
}

// Close ends the server and removes its folder.
func (s *Server) Close() error {
	s.Crash()
	return os.RemoveAll(s.dir)
}
