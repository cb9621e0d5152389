package runfolder

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mote/mote/internal/table"
)

// OpenPaths opens draws.csv, to which start writes the header. After that come the draws
// before some checkpoints: none, the run's own, or one of each of its shards, in order.
func (f *Folder) OpenPaths(from []*Checkpoint, start func(io.Writer) DrawWriter) (DrawWriter, error) {
	if len(from) > 0 && from[0].folder == f.staging {
		return f.truncatePaths(from[0])
	}
	out, err := f.Open(DrawsFile)
	if err != nil {
		return DrawWriter{}, err
	}
	w := start(out)
	if err := w.Flush(); err != nil || len(from) == 0 {
		return w, err
	}
	return w, interleavePaths(out, from)
}

// truncatePaths drops what was written after the checkpoint.
func (f *Folder) truncatePaths(c *Checkpoint) (DrawWriter, error) {
	staged, err := f.open(DrawsFile, 0)
	if err != nil {
		return DrawWriter{}, err
	}
	f.names, f.files = append(f.names, DrawsFile), append(f.files, staged)
	if _, err := io.CopyN(&staged.written, staged.file, c.Paths.Length); err != nil {
		return DrawWriter{}, err
	}
	return DrawWriter{table.NewWriter(staged)}, staged.file.Truncate(c.Paths.Length)
}

// checkPaths makes sure that draws.csv begins with what it held at the checkpoint.
func (c *Checkpoint) checkPaths() error {
	if c.Chains == nil || c.Paths.Length == 0 {
		return nil
	}
	file, err := os.Open(filepath.Join(c.folder, DrawsFile))
	if err != nil {
		return err
	}
	defer file.Close()
	var found tally
	if _, err := io.Copy(&found, io.LimitReader(file, c.Paths.Length)); err != nil || found == c.Paths {
		return err
	}
	return fmt.Errorf("%s has changed or is cut short, so it lacks draws that the checkpoint counts", file.Name())
}

// interleavePaths writes each iteration's rows from one file after another.
func interleavePaths(out io.Writer, from []*Checkpoint) error {
	readers, chains := make([]*bufio.Reader, len(from)), make([]int, len(from))
	for k, c := range from {
		file, err := os.Open(filepath.Join(c.folder, DrawsFile))
		if err != nil {
			return err
		}
		defer file.Close()
		readers[k], chains[k] = bufio.NewReader(file), c.Chains.Chains()
		if err := copyRows(io.Discard, readers[k], 1); err != nil { // the header
			return err
		}
	}
	for range from[0].Chains.Drawn {
		for k, reader := range readers {
			if err := copyRows(out, reader, chains[k]); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyRows copies rows of CSV, in which a quoted name may span lines.
func copyRows(out io.Writer, in *bufio.Reader, rows int) error {
	for quotes := 0; rows > 0; {
		piece, unread := in.ReadSlice('\n')
		quotes += bytes.Count(piece, []byte{'"'})
		if unread == bufio.ErrBufferFull {
			unread = nil
		} else if quotes%2 == 0 {
			rows--
		}
		if _, err := out.Write(piece); err != nil || unread != nil {
			return cmp.Or(err, unread)
		}
	}
	return nil
}
