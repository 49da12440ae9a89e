package corpus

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

	"tracker/store"
)

// Packed describes a corpus whose content is one archive, laid out as a frozen corpus is.
type Packed struct {
	Archive    string // its hash
	Corpus     Corpus // but for its content
	Unreadable map[int]string
}

// Pack writes the archive to a file. Equal corpora give equal archives.
func (c *Corpus) Pack(data *store.Store, file string) (p Packed, err error) {
	p = Packed{Corpus: *c, Unreadable: map[int]string{}}
	p.Corpus.Files = slices.Clone(c.Files)
	for i, f := range c.Files {
		if f.Unreadable != nil {
			p.Unreadable[i], p.Corpus.Files[i].Unreadable = f.Unreadable.Error(), nil
		}
	}
	out, err := os.Create(file)
	if err != nil {
		return p, err
	}
	buffered := bufio.NewWriter(out)
	archive := tar.NewWriter(buffered)
	if err := errors.Join(c.packIR(archive), c.packTree(archive)); err != nil {
		return p, errors.Join(err, out.Close())
	}
	if err := errors.Join(archive.Close(), buffered.Flush(), out.Close()); err != nil {
		return p, err
	}
	p.Archive, err = data.HashFile(file)
	return p, err
}

func (c *Corpus) packIR(archive *tar.Writer) error {
	packed := map[string]bool{}
	for _, f := range c.Files {
		if f.Unreadable != nil || packed[f.Hash] {
			continue
		}
		packed[f.Hash] = true
		// Its Size may count a byte-order mark.
		var content bytes.Buffer
		if err := f.CopyTo(&content); err != nil {
			return err
		}
		if err := packFile(archive, path.Join(IRDir, f.Hash), content.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (c *Corpus) packTree(archive *tar.Writer) error {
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
		header := &tar.Header{Name: path.Join(TreeDir, name), Typeflag: tar.TypeDir}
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

// Unpack returns the corpus, which stays on disk until data is closed. It gets
// the archive only if data lacks it.
func (p Packed) Unpack(ctx context.Context, data *store.Store, depot store.Depot) (*Corpus, error) {
	dir, err := data.Receive(ctx, depot, p.Archive, func(file, folder string) error {
		archive, err := os.Open(file)
		if err != nil {
			return err
		}
		defer archive.Close()
		return extract(bufio.NewReader(archive), folder)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot get the corpus %s: %w", p.Corpus.Name, err)
	}
	c, modules := p.Corpus, os.DirFS(filepath.Join(dir, IRDir))
	if c.Files = slices.Clone(c.Files); c.Tree != "" {
		c.Tree = filepath.Join(dir, TreeDir)
	}
	for i := range c.Files {
		f := &c.Files[i]
		f.folder, f.path = modules, f.Hash
		if reason, unreadable := p.Unreadable[i]; unreadable {
			f.Unreadable = errors.New(reason)
		}
	}
	return &c, nil
}

// extract writes nothing outside folder, whatever the archive's names and links say.
func extract(r io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Mkdir(IRDir, 0o777); err != nil {
		return err
	}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err == io.EOF {
			// A power cut must not leave empty sources under the folder's name.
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
