package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Nearly every object that a step reads is one that git has just written, as a file of its own. Reading that
// file spares a process. Anything else, such as an object in a pack, is left to git.

// errNotLoose means that git has to be asked.
var errNotLoose = errors.New("not a loose object")

// objectFolder is a repository's folder of objects.
type objectFolder string

// objects returns the repository's own folder, or "" if git may keep its objects in some other way.
func (r *Repo) objects() objectFolder {
	if r.CommonDir == "" || os.Getenv("GIT_OBJECT_DIRECTORY") != "" {
		return ""
	}
	return objectFolder(filepath.Join(r.CommonDir, "objects"))
}

func (f objectFolder) path(id string) string { return filepath.Join(string(f), id[:2], id[2:]) }

func (f objectFolder) has(id string) bool {
	if f == "" || !isObjectID(id) {
		return false
	}
	_, err := os.Lstat(f.path(id))
	return err == nil
}

// lender returns the one folder that this one borrows from, or "".
func (f objectFolder) lender() objectFolder {
	listed, _ := os.ReadFile(filepath.Join(string(f), "info", "alternates"))
	line := strings.TrimSuffix(string(listed), "\n")
	if f == "" || !filepath.IsAbs(line) || strings.Contains(line, "\n") {
		return ""
	}
	return objectFolder(filepath.Clean(line))
}

// read returns an object of some kind and at most limit bytes, from this folder or its lender.
func (f objectFolder) read(id, kind string, limit int64) ([]byte, error) {
	if !f.has(id) {
		f = f.lender()
	}
	if !f.has(id) {
		return nil, errNotLoose
	}
	file, err := os.Open(f.path(id))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content := bytes.NewBuffer([]byte{})
	err = inflate(content, file, id, kind, limit)
	return content.Bytes(), err
}

// inflaters keep their tables from one object to the next.
var inflaters sync.Pool

// inflate writes an object's content, and fails unless that is what its id says.
func inflate(out io.Writer, packed io.Reader, id, kind string, limit int64) (err error) {
	stream, reused := inflaters.Get().(io.ReadCloser)
	if reused {
		err = stream.(zlib.Resetter).Reset(packed, nil)
	} else {
		stream, err = zlib.NewReader(packed)
	}
	if err != nil {
		return err
	}
	defer inflaters.Put(stream)
	sum := hashFor(id)
	plain := bufio.NewReader(io.TeeReader(stream, sum))
	header, err := plain.ReadSlice(0)
	if err != nil {
		return err
	}
	size, err := strconv.ParseInt(strings.TrimPrefix(string(header[:len(header)-1]), kind+" "), 10, 64)
	if err != nil || size > limit {
		return errNotLoose
	}
	if _, err := io.Copy(out, io.LimitReader(plain, size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != id {
		return fmt.Errorf("the object %s is damaged", id)
	}
	return nil
}

// hashFor returns the hash of a repository that has some id.
func hashFor(id string) hash.Hash {
	if len(id) == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// isPlain reports whether an object can be added by writing its file alone. A repository that is shared with
// a group has rules for permissions, and one with two hashes has a map of its objects.
func (f objectFolder) isPlain() bool {
	info, err := os.Stat(string(f))
	_, noMap := os.Lstat(filepath.Join(string(f), "loose-object-idx"))
	return err == nil && info.Mode()&os.ModeSetgid == 0 && noMap != nil
}

// add writes an object's file as git would: under a name that `git prune` knows, and to the disk before it
// takes its own.
func (f objectFolder) add(id string, write func(io.Writer) error) error {
	info, err := os.Stat(string(f))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path(id)), info.Mode().Perm()); err != nil {
		return err
	}
	scratch, err := os.CreateTemp(filepath.Dir(f.path(id)), "tmp_obj_")
	if err != nil {
		return err
	}
	err = write(scratch)
	err = errors.Join(err, scratch.Chmod(info.Mode().Perm()&0o444), scratch.Sync(), scratch.Close())
	if err == nil {
		err = os.Rename(scratch.Name(), f.path(id))
	}
	if err != nil {
		_ = os.Remove(scratch.Name())
	}
	return err
}

// WriteLooseCommit writes a commit with no signature, and reports false if git has to. That is so unless its
// tree and parent can be seen to exist.
func (r *Repo) WriteLooseCommit(tree Tree, parent CommitID, signature, message string) (CommitID, bool) {
	folder := r.objects()
	if !folder.has(string(tree)) || !folder.has(string(parent)) || !folder.isPlain() {
		return "", false
	}
	content := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s", tree, parent, signature, message)
	object := fmt.Appendf(nil, "commit %d\x00%s", len(content), content)
	sum := hashFor(string(tree))
	sum.Write(object)
	id := hex.EncodeToString(sum.Sum(nil))
	err := folder.add(id, func(file io.Writer) error {
		var packed bytes.Buffer
		stream, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression) // The level is a valid one.
		_, _ = stream.Write(object)
		_ = stream.Close()
		_, err := packed.WriteTo(file)
		return err
	})
	return CommitID(id), err == nil
}
