package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/mote/mote/summary"
)

const (
	// quietStart spares a quick run the status line, and logInterval spaces the lines of a log.
	quietStart  = 400 * time.Millisecond
	logInterval = 10 * time.Second
	// refreshInterval is how often a terminal's line is redrawn.
	refreshInterval = 200 * time.Millisecond
)

// The command's own phases, before and after the library's.
const (
	phaseReading = "reading the model and data"
	phaseWriting = "writing the results"
)

// progress says on standard error how a run is going: in one line that a terminal
// rewrites, or in a log's line now and then. It runs by the clock and not by the
// sampler's news, so it does not fall silent during a long step.
type progress struct {
	mutex  sync.Mutex
	stderr io.Writer
	// width returns a terminal's columns. It is nil for a log.
	width func() int
	now   func() time.Time

	began time.Time
	// method is empty until it is known, and the phase's name while there is nothing to show.
	command, method string
	phase           phase
	verdict         *summary.Verdict

	// drawn says that a terminal shows the line. logged is when a log last got one, and loggedMethod its method.
	drawn        bool
	logged       time.Time
	loggedMethod string

	interruption
}

// A phase is how far a part of the run has come, with where and when it was first seen.
type phase struct {
	name               string
	first, done, total int
	began, told        time.Time
}

func newProgress(stderr io.Writer, now func() time.Time) *progress {
	p := &progress{stderr: stderr, now: now, began: now()}
	p.logged = p.began
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return cmp.Or(max(width, 0), 80)
		}
	}
	return p
}

// run refreshes the line until stop is called.
func (p *progress) run() (stop func()) {
	ticker, stopped := time.NewTicker(refreshInterval), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				p.refresh()
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
		p.hide()
	}
}

// begin starts on a command whose method is not yet known.
func (p *progress) begin(command string) {
	p.mutex.Lock()
	p.command = command
	p.mutex.Unlock()
	p.tell(phaseReading, 0, 0)
}

// starts names the method that is about to run.
func (p *progress) starts(method string) {
	p.mutex.Lock()
	p.method = method
	p.mutex.Unlock()
	p.tell(summary.Starting, 0, 0)
}

// tell is a summary.Progress.
func (p *progress) tell(name string, done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := p.now()
	if name != p.phase.name || done < p.phase.done {
		p.phase = phase{name: name, first: done, began: now}
	}
	p.phase.done, p.phase.total, p.phase.told = done, total, now
}

// judged is told the verdict on the draws so far.
func (p *progress) judged(verdict summary.Verdict) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.verdict = &verdict
}

// hide shows nothing more until a phase is told.
func (p *progress) hide() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.phase = phase{}
	p.erase()
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.stderr, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *progress) refresh() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := p.now()
	switch {
	case p.phase.name == "" || now.Sub(p.began) < quietStart:
	case p.width != nil:
		// A line that wrapped could not be rewritten.
		fmt.Fprintf(p.stderr, "\r%.*s\x1b[K", p.width()-1, p.line(now))
		p.drawn = true
	case p.method != p.loggedMethod || now.Sub(p.logged) >= logInterval:
		fmt.Fprintln(p.stderr, "progress:", p.line(now))
		p.logged, p.loggedMethod = now, p.method
	}
}

// line is such as "pgibbs 32s: sampling 340/1200, ESS 212, R-hat 1.031, about 1m20s left".
func (p *progress) line(now time.Time) string {
	ph := p.phase
	line := fmt.Sprintf("%s %v: %s", cmp.Or(p.method, p.command), now.Sub(p.began).Truncate(time.Second), ph.name)
	if ph.total > 0 {
		line += fmt.Sprintf(" %d/%d", ph.done, ph.total)
	} else if ph.done > 0 {
		line += fmt.Sprintf(" %d", ph.done)
	}
	if v := p.verdict; v != nil && v.MinESS > 0 && v.MaxRHat > 0 {
		line += fmt.Sprintf(", ESS %.0f, R-hat %.3f", math.Floor(float64(v.MinESS)), v.MaxRHat)
	}
	switch left, known := ph.left(now); {
	case known && ph.name == summary.Sampling:
		line += fmt.Sprintf(", about %v left", left)
	case known: // other phases may follow
		line += fmt.Sprintf(", about %v of it left", left)
	}
	return line
}

// left supposes that the phase goes on at its mean pace.
func (ph phase) left(now time.Time) (left time.Duration, known bool) {
	if ph.done <= ph.first || ph.done >= ph.total {
		return 0, false
	}
	const year = 365 * 24 * 3600
	secondsEach := ph.told.Sub(ph.began).Seconds() / float64(ph.done-ph.first)
	// The unit in hand counts down, but those after it do not while it is overdue.
	seconds := secondsEach*float64(ph.total-ph.done) - min(now.Sub(ph.told).Seconds(), secondsEach)
	return time.Duration(min(max(math.Round(seconds), 1), year)) * time.Second, true
}

// giveWay takes the line away, and keeps it away until done is called.
func (p *progress) giveWay() (done func()) {
	p.mutex.Lock()
	p.erase()
	return p.mutex.Unlock
}
