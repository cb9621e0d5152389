package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mote/mote/summary"
)

// patience is how long an interrupted command has to stop by itself.
const patience = 600 * time.Millisecond

// An interruption is what decides the answer to Ctrl-C. Its progress's mutex guards it.
type interruption struct {
	// keeping says that there are draws, or a checkpoint being written, which quitting would lose.
	keeping bool
	// resumable names the run folder, once mote resume could continue it.
	resumable string
}

// onInterrupt returns a context that the first Ctrl-C or SIGTERM cancels. A second ends the process.
//
// Samplers notice the context between steps. So that a long step, or the reading of a large
// file, is no reason to wait, a command that does not stop is ended where it stands. That is
// safe, as a run folder is made to survive kill -9.
func (p *progress) onInterrupt() (_ context.Context, release func()) {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	finished := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		restore()
		select {
		case <-finished:
		case <-time.After(patience):
			if p.answerInterrupt() {
				os.Exit(statusFailed)
			}
		}
	})
	return ctx, func() {
		close(finished)
		forget()
		restore()
	}
}

// answerInterrupt speaks for a command that has not stopped, and says whether to end it.
func (p *progress) answerInterrupt() (quit bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	if p.keeping || p.phase.name == summary.Summarising || p.phase.name == summary.Weighing || p.phase.name == summary.Sampling && p.phase.done > 0 {
		fmt.Fprintln(p.stderr, "note: interrupted; keeping the work so far. Ctrl-C again quits at once")
		return false
	}
	if p.resumable != "" {
		fmt.Fprintln(p.stderr, "note:", resumeNote(p.resumable))
	}
	fmt.Fprintln(p.stderr, "mote:", errInterrupted)
	p.phase = phase{}
	return true
}

func resumeNote(folder string) string {
	return fmt.Sprintf("mote resume %s continues this run", folder)
}

// keep says whether an interrupt must wait for what is being written.
func (p *progress) keep(keeping bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.keeping = keeping
}

func (p *progress) resumableFrom(folder string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.resumable = folder
}
