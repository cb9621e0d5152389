package runfolder

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mote/mote/internal/sys/resources"
)

const (
	// checkpointFormat is the version of a checkpoint's layout: a line of text, a
	// header and a State in gob, and the CRC-32 of all those.
	checkpointFormat = 1
	checkpointLine   = "mote checkpoint %d\n"

	// Revision must be raised by any change to the draws that a seed gives, or to
	// what a State holds. Only a checkpoint of this revision is continued.
	Revision = 5
)

// A header can be read by every release, whatever becomes of State.
type header struct {
	Revision int
	// Version is mote's, Run is the manifest's identity, and Flags are its flags.
	Version, Run string
	Flags        []string
	// Paths marks the end of the draws so far in draws.csv, where that is streamed.
	Paths tally
}

// A Checkpoint is a State as it was read. If the Revision is not this one, its
// samplers cannot go on, but the draws and the batches that it records still stand.
type Checkpoint struct {
	header
	State
	// Bytes bounds the memory that it takes.
	Bytes  float64
	folder string
}

// Checkpoint saves the state of the unfinished run, in place of the last one.
// Any draws.csv that is being written must hold the draws so far.
func (f *Folder) Checkpoint(manifest Manifest, state State) error {
	head := header{Revision: Revision, Version: manifest.Version, Run: manifest.identity(), Flags: manifest.Flags}
	for _, file := range f.files {
		if file.name == DrawsFile && state.Chains != nil {
			if err := file.sync(); err != nil {
				return err
			}
			head.Paths = file.written
		}
	}
	if !slices.Contains(f.names, CheckpointFile) {
		f.names = append(f.names, CheckpointFile)
	}
	return f.replace(CheckpointFile, func(out *stagedFile) error { return writeCheckpoint(out, head, state) })
}

func writeCheckpoint(out io.Writer, head header, state State) error {
	var written tally
	tallied := io.MultiWriter(out, &written)
	_, err := fmt.Fprintf(tallied, checkpointLine, checkpointFormat)
	encoder := gob.NewEncoder(tallied)
	if err := cmp.Or(err, encoder.Encode(head), state.encode(encoder)); err != nil {
		return err
	}
	return binary.Write(out, binary.BigEndian, written.CRC)
}

// readCheckpoint reads the one in a folder, which must be of the manifest's run.
func readCheckpoint(folder string, manifest Manifest) (*Checkpoint, error) {
	path := filepath.Join(folder, CheckpointFile)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	// Decoded, a number takes about its bytes in the file, and the decoder holds a chain's bytes too.
	c := &Checkpoint{folder: folder, Bytes: 2 * float64(info.Size())}
	if err := resources.Holds(c.Bytes, "reading "+path); err != nil {
		return nil, err
	}
	err = c.read(file, info.Size())
	if err == nil && c.Run != manifest.identity() {
		err = fmt.Errorf("belongs to another run than the %s beside it", ManifestFile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return c, nil
}

// read's errors complete a sentence about the file.
func (c *Checkpoint) read(file *os.File, size int64) error {
	length, format := max(size-crc32.Size, 0), 0
	body := bufio.NewReader(io.NewSectionReader(file, 0, length))
	if _, err := fmt.Fscanf(body, checkpointLine, &format); err != nil {
		return errors.New("is damaged, or is not a checkpoint")
	}
	if format != checkpointFormat {
		return fmt.Errorf("has checkpoint format %d, and this mote reads format %d", format, checkpointFormat)
	}
	// Nothing is decoded before it is known to be whole.
	var found tally
	var want uint32
	_, err := io.CopyN(&found, file, length)
	if cmp.Or(err, binary.Read(file, binary.BigEndian, &want)) != nil || found.CRC != want {
		return errors.New("is damaged or cut short: its checksum is wrong")
	}
	decoder := gob.NewDecoder(body)
	if err := decoder.Decode(&c.header); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if err := c.decode(decoder); err != nil {
		if c.Revision == Revision {
			return fmt.Errorf("cannot be read: %w", err)
		}
		c.State = State{} // the run can still start again
	}
	return nil
}
