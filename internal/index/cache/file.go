package cache

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// KeyOf returns the key for what is made from some inputs.
func KeyOf(inputs ...[]byte) Key {
	sum := sha256.New()
	for _, input := range inputs {
		sum.Write(binary.AppendUvarint(nil, uint64(len(input))))
		sum.Write(input)
	}
	return Key(sum.Sum(nil))
}

// Load returns what Save put at path, if it is sound and was saved under the same key.
func Load(path string, key Key) (payload []byte, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < headerSize || Key(data[keyAt:headerSize]) != key ||
		checksum(data[lengthAt:]) != binary.LittleEndian.Uint32(data) {
		return nil, false
	}
	return data[headerSize:], true
}

// Save replaces the file at path with one record.
func Save(path string, key Key, payload []byte) error {
	return Replace(path, func(w io.Writer) error { return writeRecord(w, key, payload) })
}

// Replace writes a file so that a reader sees all of the old one or all of the new. It does not
// sync, since a checksum shows what a power cut has left.
func Replace(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(f)
	if err = errors.Join(write(buffer), buffer.Flush(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Lock waits until no other process, or other caller, is writing to the packs in a folder.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
