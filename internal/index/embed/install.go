package embed

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/wire"
)

// The files of a Model2Vec model.
const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

// Install converts the Model2Vec model in a folder, and puts it at path in place of any other.
func Install(path, dir, name string) error {
	files := map[string][]byte{}
	for _, file := range []string{configFile, tokenizerFile, weightsFile} {
		data, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return fmt.Errorf("%w; a Model2Vec folder has %s, %s and %s", err, configFile, tokenizerFile, weightsFile)
		}
		files[file] = data
	}
	if err := install(path, name, files); err != nil {
		return fmt.Errorf("cannot use the model in %s: %w", dir, err)
	}
	return nil
}

func install(path, name string, files map[string][]byte) error {
	id := cache.KeyOf(files[configFile], files[tokenizerFile], files[weightsFile])
	d := description{Name: name, ID: hex.EncodeToString(id[:])}
	tokens, err := d.readTokenizer(files[tokenizerFile], files[configFile])
	if err != nil {
		return err
	}
	var table []float32
	if table, d.Dimensions, err = readTable(files[weightsFile], len(tokens)); err != nil {
		return fmt.Errorf("%s: %w", weightsFile, err)
	}
	described, err := json.Marshal(d)
	if err != nil {
		return err
	}
	var head wire.Writer
	head.String(string(described))
	head.Int(len(tokens))
	head.String(tokens...)
	head = append(head, make([]byte, 4-len(head)%4)...) // So that the floats are aligned.
	start := binary.LittleEndian.AppendUint32([]byte(magic), uint32(len(head)))
	start = binary.LittleEndian.AppendUint32(start, crc32.ChecksumIEEE(head))
	return cache.Replace(path, func(w io.Writer) error {
		_, err := w.Write(append(start, head...))
		return errors.Join(err, binary.Write(w, binary.NativeEndian, table))
	})
}

// readTokenizer fills in the settings, and returns the tokens in order of id.
func (s *settings) readTokenizer(tokenizer, config []byte) ([]string, error) {
	var t struct {
		Added      []addedToken `json:"added_tokens"`
		Normalizer struct {
			Type         string
			Clean        bool  `json:"clean_text"`
			SpaceChinese bool  `json:"handle_chinese_chars"`
			StripAccents *bool `json:"strip_accents"`
			Lowercase    bool
		}
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		Model        struct {
			Type        string
			Unknown     string `json:"unk_token"`
			Prefix      string `json:"continuing_subword_prefix"`
			LongestWord int    `json:"max_input_chars_per_word"`
			Vocab       json.RawMessage
		}
	}
	var c struct {
		MostTokens int `json:"max_length"`
	}
	if err := json.Unmarshal(config, &c); err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	if err := json.Unmarshal(tokenizer, &t); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	var ids map[string]int
	if t.Model.Type != "WordPiece" || t.Normalizer.Type != "BertNormalizer" ||
		t.PreTokenizer.Type != "BertPreTokenizer" || json.Unmarshal(t.Model.Vocab, &ids) != nil {
		return nil, fmt.Errorf("its tokenizer is %q, after %q and %q; only WordPiece after BERT's normaliser and pre-tokenizer is supported, as in %s",
			t.Model.Type, t.Normalizer.Type, t.PreTokenizer.Type, Default.Name)
	}
	*s = settings{
		Clean: t.Normalizer.Clean, SpaceChinese: t.Normalizer.SpaceChinese, Lowercase: t.Normalizer.Lowercase,
		StripAccents: *cmp.Or(t.Normalizer.StripAccents, &t.Normalizer.Lowercase),
		Prefix:       t.Model.Prefix, Unknown: -1, LongestWord: t.Model.LongestWord,
		MostTokens: cmp.Or(max(c.MostTokens, 0), 512),
	}
	for _, token := range t.Added {
		if ids[token.Content] = token.ID; token.Normalized {
			token.Content = s.normalize(token.Content)
		}
		if token.Content != "" {
			s.Added = append(s.Added, token)
		}
	}
	if id, ok := ids[t.Model.Unknown]; ok {
		s.Unknown = id
	}
	tokens, lengths := make([]string, len(ids)), []int{}
	for token, id := range ids {
		if id < 0 || id >= len(tokens) {
			return nil, fmt.Errorf("%s has %d tokens, but gives one the id %d", tokenizerFile, len(tokens), id)
		}
		tokens[id], lengths = token, append(lengths, utf8.RuneCountInString(token))
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s has no tokens", tokenizerFile)
	}
	// Model2Vec cuts a long text before it tokenizes it, at the limit times the median token's length.
	slices.Sort(lengths)
	s.MostCharacters = s.MostTokens * ((lengths[(len(lengths)-1)/2] + lengths[len(lengths)/2]) / 2)
	return tokens, nil
}
