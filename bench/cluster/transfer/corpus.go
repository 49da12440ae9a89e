package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"tracker/corpus"
)

// A Corpus describes a corpus whose content is one tar archive, laid out as a frozen corpus is.
type Corpus struct {
	Archive    string         // a hash
	Metadata   corpus.Corpus  // without File.Unreadable, since gob cannot encode an error
	Unreadable map[int]string // those errors, by index in Files
}

// PackCorpus writes the archive to a file, for the caller to upload. Equal corpora give equal archives.
func (e Endpoint) PackCorpus(c *corpus.Corpus, file string) (p Corpus, err error) {
	p = Corpus{Metadata: *c, Unreadable: map[int]string{}}
	p.Metadata.Files = slices.Clone(c.Files)
	for i, f := range c.Files {
		if f.Unreadable != nil {
			p.Unreadable[i] = f.Unreadable.Error()
			p.Metadata.Files[i].Unreadable = nil
		}
	}
	out, err := os.Create(file)
	if err != nil {
		return p, err
	}
	err = writeArchive(out, c)
	if err := errors.Join(err, out.Close()); err != nil {
		return p, err
	}
	p.Archive, err = e.Data.HashFile(file)
	return p, err
}

func writeArchive(out io.Writer, c *corpus.Corpus) error {
	buffered := bufio.NewWriter(out)
	archive := tar.NewWriter(buffered)
	if err := packIR(archive, c); err != nil {
		return err
	}
	if err := packTree(archive, c); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func packIR(archive *tar.Writer, c *corpus.Corpus) error {
	packed := map[string]bool{}
	for _, f := range c.Files {
		if f.Unreadable != nil || packed[f.Hash] {
			continue
		}
		packed[f.Hash] = true
		// The header needs the size, and f.Size may include a byte-order mark that CopyTo drops.
		var content bytes.Buffer
		if err := f.CopyTo(&content); err != nil {
			return err
		}
		if err := packFile(archive, path.Join(corpus.IRDir, f.Hash), content.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func packTree(archive *tar.Writer, c *corpus.Corpus) error {
	if c.Tree == "" {
		return nil
	}
	if err := c.CheckTree(); err != nil {
		return err
	}
	tree := os.DirFS(c.Tree)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(corpus.TreeDir, name), Typeflag: tar.TypeDir}
		switch {
		case entry.Type().IsRegular():
			content, err := os.ReadFile(filepath.Join(c.Tree, name))
			if err != nil {
				return err
			}
			return packFile(archive, header.Name, content)
		case !entry.IsDir():
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = fs.ReadLink(tree, name); err != nil {
				return err
			}
		}
		return archive.WriteHeader(header)
	})
}

func packFile(archive *tar.Writer, name string, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

// GetCorpus returns a corpus that stays on disk until the data folder is closed.
// It downloads the archive only if the data folder lacks it.
func (e Endpoint) GetCorpus(ctx context.Context, p Corpus) (*corpus.Corpus, error) {
	dir, err := e.getUnpacked(ctx, p.Archive, func(file, folder string) error {
		archive, err := os.Open(file)
		if err != nil {
			return err
		}
		defer archive.Close()
		return extract(bufio.NewReader(archive), folder)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot get the corpus %s: %w", p.Metadata.Name, err)
	}
	c := p.Metadata.Relocated(dir)
	for i := range c.Files {
		if reason, unreadable := p.Unreadable[i]; unreadable {
			c.Files[i].Unreadable = errors.New(reason)
		}
	}
	return c, nil
}

// extract writes nothing outside folder, whatever the archive's names and links say.
func extract(r io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Mkdir(corpus.IRDir, 0o777); err != nil {
		return err
	}
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			// Sync before the folder is renamed, or a power cut could leave empty files in it.
			return syncFolder(root)
		}
		if err == nil {
			err = extractEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o777)
	case tar.TypeSymlink:
		if path.IsAbs(header.Linkname) || !filepath.IsLocal(path.Join(path.Dir(header.Name), header.Linkname)) {
			return fmt.Errorf("its link %q leads outside it", header.Name)
		}
		return root.Symlink(header.Linkname, header.Name)
	case tar.TypeReg:
		file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return fmt.Errorf("%q is neither a file, a folder nor a link", header.Name)
}

func syncFolder(root *os.Root) error {
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}
