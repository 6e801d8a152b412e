package text

import (
	"fmt"
	"io"
	"io/fs"
	"os"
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

// ReadOrEmpty returns the text of a manifest, a script or a source file. It is empty for one that cannot be read,
// and for anything but a plain file of up to 16 MB.
func ReadOrEmpty(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return Decode(data)
}
