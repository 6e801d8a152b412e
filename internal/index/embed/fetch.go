package embed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// Release is one revision of a model on Hugging Face.
type Release struct {
	Name, Revision string
	// Sums holds the SHA-256 of each file, and Size is about their length in all.
	Sums map[string]string
	Size int
}

// Default is the model that gatekeeper fetches.
var Default = Release{
	Name: "minishlab/potion-code-16M-v2", Revision: "e9d2a44ca6a05ac6685f3b23709ea57eb7352d5b", Size: 33_514_500,
	Sums: map[string]string{
		configFile:    "148e5691a6fcc553437156859701fba017a1ba5d340b170f17e0f3668fb861a7",
		tokenizerFile: "107bbdcbad4bff1d299b7a4c3a2fb17c52890688b7dd0e4c9deab79d3c4f3d45",
		weightsFile:   "75cf7a6c2171b230ad19b1e7d8e0b1aee86da5a02af8e7cacedd9921d227623c",
	},
}

// patience is how long a download may go with nothing arriving.
const patience = time.Minute

// Fetch downloads the model, checks it and installs it at path, unless it is there already. Like
// Hugging Face's own clients, it takes a mirror from HF_ENDPOINT.
func (r Release) Fetch(ctx context.Context, path string, progress func(done, total int)) error {
	name := r.Name + "@" + r.Revision[:7]
	if installed, err := Open(path); err == nil {
		defer installed.Close()
		if installed.Name == name {
			return nil
		}
	}
	endpoint := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	files, done := map[string][]byte{}, 0
	for _, file := range []string{configFile, tokenizerFile, weightsFile} {
		data, err := download(ctx, endpoint+"/"+r.Name+"/resolve/"+r.Revision+"/"+file, 2*r.Size, func(n int) {
			done += n
			progress(min(done, r.Size), r.Size)
		})
		if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != r.Sums[file] {
			err = errors.New("its checksum is not the expected one")
		}
		if err != nil {
			return fmt.Errorf("fetch %s of %s: %w; try again, or get the model's folder another way and run `gatekeeper index --semantic FOLDER`", file, r.Name, err)
		}
		files[file] = data
	}
	return install(path, name, files)
}

func download(ctx context.Context, url string, limit int, arrived func(n int)) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %s", patience)) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	var data bytes.Buffer
	for data.Len() <= limit {
		n, err := io.CopyN(&data, response.Body, 64<<10)
		stalled.Reset(patience)
		if arrived(int(n)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}
