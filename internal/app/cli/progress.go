package cli

import (
	"io"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// quietStart is how long a run goes before it is worth a progress bar.
const quietStart = 200 * time.Millisecond

// progress shows a bar for the current stage, on a terminal only.
type progress struct {
	terminal *os.File
	began    time.Time
	bars     *mpb.Progress
	bar      *mpb.Bar
	stage    string
}

func newProgress(stderr io.Writer) *progress {
	p := &progress{began: time.Now()}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// tell is a summary.Progress.
func (p *progress) tell(stage string, done, total int) {
	if p.terminal == nil || time.Since(p.began) < quietStart {
		return
	}
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.terminal), mpb.WithWidth(40))
	}
	if stage != p.stage {
		p.dropBar()
		p.stage, p.bar = stage, p.newBar(stage, total > 0)
	}
	p.bar.SetTotal(int64(total), false)
	p.bar.SetCurrent(int64(done))
}

// newBar starts a bar without a total, so that reaching one does not end it.
func (p *progress) newBar(stage string, counted bool) *mpb.Bar {
	name, elapsed := mpb.PrependDecorators(decor.Name(stage)), decor.Elapsed(decor.ET_STYLE_GO)
	if !counted {
		return p.bars.New(0, mpb.SpinnerStyle().PositionLeft(), name, mpb.BarWidth(1), mpb.AppendDecorators(elapsed))
	}
	return p.bars.AddBar(0, name, mpb.AppendDecorators(decor.CountersNoUnit("%d/%d "), elapsed))
}

func (p *progress) dropBar() {
	if p.bar != nil {
		p.bar.Abort(true)
	}
}

// stop clears the terminal for the results.
func (p *progress) stop() {
	if p.bars != nil {
		p.dropBar()
		p.bars.Wait()
	}
	*p = progress{}
}
