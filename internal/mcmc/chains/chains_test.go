package chains

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// walk is an autoregression with a standard normal law. Its one parameter is
// its value, and its path is that value times 1, 2 and 3.
type walk struct {
	Saver
	rho    float64
	values []float64
	rng    *random.Stream
}

func walks(rho float64) Method {
	return Method{
		Parameters: []string{"a"}, States: []string{"x"}, Steps: 3, Warmup: 20, Packs: true,
		New: func(lanes, _ int) (Sampler, error) {
			values := make([]float64, lanes)
			return &walk{Tables[float64]{lanes, [][]float64{values}}, rho, values, random.NewLanes(lanes, random.Key{})}, nil
		},
	}
}

func (w *walk) Start(_ context.Context, key random.Key) error { return w.move(0, key) }
func (w *walk) Warm(_ context.Context, key random.Key) error  { return w.move(w.rho, key) }
func (w *walk) Draw(_ context.Context, key random.Key) error  { return w.move(w.rho, key) }
func (w *walk) Parameters() []float64                         { return w.values }

func (w *walk) move(rho float64, key random.Key) error {
	w.rng.Reset(key)
	for lane, noise := range w.rng.Normals(len(w.values)) {
		w.values[lane] = rho*w.values[lane] + math.Sqrt(1-rho*rho)*noise
	}
	return nil
}

func (w *walk) Path() [][]float64 {
	path := slices.Repeat(w.values, 3)
	for k := range path {
		path[k] *= float64(1 + k/len(w.values))
	}
	return [][]float64{path}
}

// CountStays counts the first time never, the second always and the third where the value is negative.
func (w *walk) CountStays(counts []int) {
	for lane, value := range w.values {
		counts[len(w.values)+lane]++
		if value < 0 {
			counts[2*len(w.values)+lane]++
		}
	}
}

func run(t *testing.T, method Method, options sampling.Options) *Result {
	t.Helper()
	result, err := Run(t.Context(), method, options)
	modeltest.OK(t, err)
	return result
}

func fingerprint(r *Result) string {
	plain := *r
	plain.Samplers = nil
	return fmt.Sprint(plain)
}

// saveTo keeps each checkpoint as it would come back from a file.
func saveTo(state *sampling.Checkpoint) func(*sampling.Checkpoint) error {
	return func(saved *sampling.Checkpoint) error {
		var file bytes.Buffer
		*state = sampling.Checkpoint{}
		return errors.Join(gob.NewEncoder(&file).Encode(saved), gob.NewDecoder(&file).Decode(state))
	}
}

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		options sampling.Options
		want    string
	}{
		{sampling.Options{Chains: 16, Threads: 1}, "[{0 16 16}]"},
		{sampling.Options{Chains: 16, Threads: 2}, "[{0 8 8} {8 8 8}]"},
		{sampling.Options{Chains: 13, Threads: 1}, "[{0 13 16}]"},
		{sampling.Options{Chains: 10, Threads: 1}, "[{0 8 8} {8 1 1} {9 1 1}]"},
		{sampling.Options{Chains: 32, Threads: 3}, "[{0 16 16} {16 8 8} {24 8 8}]"},
		{sampling.Options{Chains: 20, Threads: 1, Shard: sampling.Shard{Index: 1, Count: 2}}, "[{8 12 16}]"},
	} {
		if got := fmt.Sprint(layout(c.options, true)); got != c.want {
			t.Errorf("%d chains on %d threads: got %s, want %s", c.options.Chains, c.options.Threads, got, c.want)
		}
	}
}

func TestThreadsAndPackingChangeNothing(t *testing.T) {
	for _, chains := range []int{2, 13, 26} {
		var want string
		for _, threads := range []int{1, 2, 16} {
			var streamed []byte
			result := run(t, walks(0.5), sampling.Options{Seed: 1, Chains: chains, Threads: threads, ESS: 300, Quantiles: true, Paths: func(d summary.Draw) error {
				streamed = fmt.Append(streamed, d)
				return nil
			}})
			if got := fingerprint(result) + string(streamed); want == "" {
				want = got
			} else if got != want {
				t.Errorf("%d chains differ on %d threads", chains, threads)
			}
		}
	}
}

func TestRecordsAgreeWithTheDraws(t *testing.T) {
	const chains, draws = 10, 2500
	var streamed []summary.Draw
	result := run(t, walks(0.5), sampling.Options{Chains: chains, Draws: draws, Paths: func(d summary.Draw) error {
		streamed = append(streamed, summary.Draw{Chain: d.Chain, Iteration: d.Iteration, Parameters: slices.Clone(d.Parameters), States: []float64{d.States[2]}})
		return nil
	}})
	if len(streamed) != chains*draws || len(result.Joint) > jointDraws || len(result.Joint) < jointDraws/2 {
		t.Fatalf("%d streamed and %d joint draws", len(streamed), len(result.Joint))
	}
	for _, d := range slices.Concat(streamed, result.Joint) {
		if want := result.ParameterDraws[0][d.Chain][d.Iteration]; d.Parameters[0] != want || d.States[0] != 3*want {
			t.Fatalf("draw %v, where the parameter was %v", d, want)
		}
	}
	positive := len(slices.DeleteFunc(streamed, func(d summary.Draw) bool { return d.Parameters[0] < 0 }))
	if want := []float64{1, 0, float64(positive) / (chains * draws)}; !slices.Equal(result.UpdateRate, want) {
		t.Errorf("update rates %v, want %v", result.UpdateRate, want)
	}
}

func TestStopsSoonAfterConverging(t *testing.T) {
	// The autocorrelation time is (1 + rho) / (1 - rho) = 19.
	const needed = 19 * 2000 / sampling.DefaultChains
	result := run(t, walks(0.9), sampling.Options{ESS: 2000})
	if !result.Verdict.Converged || result.Draws < 4*needed/5 || result.Draws > 3*needed/2 {
		t.Errorf("%d draws where about %d are needed: %v", result.Draws, needed, result.Verdict)
	}
}

func TestStuckChainsReachTheCap(t *testing.T) {
	if result := run(t, walks(1), sampling.Options{MaxDraws: 8000}); result.Verdict.Converged || result.Draws != 500 {
		t.Errorf("%d draws: %v", result.Draws, result.Verdict)
	}
}

func TestAnInterruptedRunResumesToTheSameDraws(t *testing.T) {
	options := sampling.Options{Seed: 3, Chains: 18, Quantiles: true}
	want := fingerprint(run(t, walks(0.8), options))
	var state sampling.Checkpoint
	for k, stopIn := range []string{"warm-up", "sampling", "sampling"} {
		ctx, cancel := context.WithCancel(t.Context())
		options.Threads, options.Checkpoint = 1+k, saveTo(&state)
		before := state.Drawn
		options.Progress = func(stage string, done, _ int) {
			if stage == stopIn && done > before {
				cancel()
			}
		}
		partial, err := Run(ctx, walks(0.8), options)
		cancel()
		if !errors.Is(err, context.Canceled) || (partial == nil) != (stopIn == "warm-up") {
			t.Fatalf("stopping in %s gave draws: %v, and %v", stopIn, partial != nil, err)
		}
		options.Resume = new(state)
	}
	options.Progress, options.Checkpoint, options.Threads = nil, nil, 1
	if fingerprint(run(t, walks(0.8), options)) != want {
		t.Error("the resumed run differs from an unbroken one")
	}
	options.Chains = 16
	if _, err := Run(t.Context(), walks(0.8), options); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("resuming with other chains gave %v", err)
	}
}

func TestShardsJoinToTheWholeRun(t *testing.T) {
	options := sampling.Options{Seed: 4, Chains: 26, Draws: 150, Quantiles: true}
	var joined sampling.Checkpoint
	for index := range 3 {
		var state sampling.Checkpoint
		shard := options
		shard.Shard, shard.Checkpoint = sampling.Shard{Index: index, Count: 3}, saveTo(&state)
		run(t, walks(0.5), shard)
		joined = sampling.Checkpoint{Counters: state.Counters, Groups: append(joined.Groups, state.Groups...)}
	}
	want := fingerprint(run(t, walks(0.5), options))
	if options.Resume = &joined; fingerprint(run(t, walks(0.5), options)) != want {
		t.Error("the joined shards differ from the whole run")
	}
}

func TestDrawsThatCannotFitAreRefused(t *testing.T) {
	_, err := Run(t.Context(), walks(0), sampling.Options{Chains: 1 << 16, Draws: 1e9})
	if _, refused := errors.AsType[*resources.MemoryError](err); !refused {
		t.Errorf("got %v", err)
	}
}
