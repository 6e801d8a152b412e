package text

import (
	"fmt"
	"io"
	"io/fs"
)

// ReadAtMost returns a file's text, and refuses one of more than some megabytes without reading it all.
func ReadAtMost(folder fs.FS, name string, megabytes int64) (string, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, megabytes<<20+1))
	if int64(len(data)) > megabytes<<20 {
		return "", fmt.Errorf("it is larger than %d MB; shorten it", megabytes)
	}
	return Decode(data), err
}
