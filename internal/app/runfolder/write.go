package runfolder

import (
	"bufio"
	"cmp"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A tally is the length and the CRC-32 of what has been written.
type tally struct {
	Length int64
	CRC    uint32
}

// Write adds to the tally.
func (t *tally) Write(bytes []byte) (int, error) {
	t.Length, t.CRC = t.Length+int64(len(bytes)), crc32.Update(t.CRC, crc32.IEEETable, bytes)
	return len(bytes), nil
}

type stagedFile struct {
	*bufio.Writer
	name string
	file *os.File
	// written counts what has been flushed.
	written tally
}

func (f *Folder) open(name string, flag int) (*stagedFile, error) {
	const buffer = 64 << 10
	file, err := os.OpenFile(filepath.Join(f.staging, name), os.O_RDWR|flag, 0o666)
	if err != nil {
		return nil, err
	}
	staged := &stagedFile{name: name, file: file}
	staged.Writer = bufio.NewWriterSize(io.MultiWriter(file, &staged.written), buffer)
	return staged, nil
}

func (s *stagedFile) sync() error { return cmp.Or(s.Flush(), s.file.Sync()) }

func (s *stagedFile) finish() error { return cmp.Or(s.sync(), s.file.Close()) }

// Open starts a file, which is written until Commit closes it.
func (f *Folder) Open(name string) (io.Writer, error) {
	staged, err := f.open(name, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	f.names, f.files = append(f.names, name), append(f.files, staged)
	return staged, nil
}

// Write writes a whole file.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	out, err := f.Open(name)
	if err != nil {
		return err
	}
	return write(out)
}

// replace writes a file so that, whatever happens, the disk holds either all of
// it or the file that was there before.
func (f *Folder) replace(name string, write func(*stagedFile) error) error {
	staged, err := f.open(name+newSuffix, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	err = cmp.Or(write(staged), staged.finish())
	if err == nil {
		err = os.Rename(staged.file.Name(), filepath.Join(f.staging, name))
	}
	if err != nil {
		_ = os.Remove(staged.file.Name())
		return err
	}
	syncDir(f.staging)
	return nil
}

func (f *Folder) replaceWith(name string, content []byte) error {
	return f.replace(name, func(out *stagedFile) error {
		_, err := out.Write(content)
		return err
	})
}

// syncDir makes renames last through a loss of power, on the systems that can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// Staged returns the files written so far, to be read before Commit.
func (f *Folder) Staged() (fs.FS, error) {
	for _, file := range f.files {
		if err := file.Flush(); err != nil {
			return nil, err
		}
	}
	return os.DirFS(f.staging), nil
}
