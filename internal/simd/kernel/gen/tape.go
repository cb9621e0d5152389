package main

import (
	"fmt"
	"slices"
	"strings"
)

// recordable names the kernels that a tape can hold, beside the interpreter's ops.
var recordable = []string{
	"exponentiate", "exponentiateJointly", "search", "refine", "place", "draw", "force", "addUnless",
	"locate", "descend", "gather", "gatherEach", "scatter", "spread", "prefetch",
}

// The words of a kernel.call: its code, four integers, then six arguments of three words each.
const (
	firstInteger, firstArgument, argumentWords = 1, 5, 3
	callWords                                  = firstArgument + 6*argumentWords
)

// A call is the one on a tape that is being played, at some step.
type call struct {
	t      target
	record pointer
	step   scalar
}

func (c call) word(k int) address   { return at(c.record, c.t.number(k)) }
func (c call) integer(k int) scalar { return c.t.loadScalar(c.word(firstInteger + k)) }
func (c call) mask(k int) scalar    { return c.t.loadScalar(c.word(firstArgument + k*argumentWords + 2)) }

// argument lies at its first address plus step strides.
func (c call) argument(k int) pointer {
	t, first := c.t, firstArgument+k*argumentWords
	return t.advance(t.loadPointer(c.word(first)), t.product(t.loadScalar(c.word(first+1)), c.step))
}

func recordableOf(kernels []kernel) (chosen []kernel) {
	for _, name := range recordable {
		chosen = append(chosen, kernels[slices.IndexFunc(kernels, func(k kernel) bool { return k.name == name })])
	}
	return chosen
}

// player runs the calls of a tape from word from on, and goes round again until step
// reaches steps. The codes are those of the ops, then the kernels, then controls.
func player(kernels []kernel) kernel {
	return kernel{"play", "calls", "from words step steps", func(t target, p []pointer, ints []scalar) {
		calls, words, step, steps := t.spilled(p[0]), ints[1], ints[2], ints[3]
		t.loop(ints[0], words, t.number(callWords), func(position scalar) {
			c := call{t, t.advance(calls, position), step}
			var cases []func()
			for _, op := range ops {
				cases = append(cases, func() {
					op.over(t, c.integer(0), c.argument(0), func(k int) (pointer, scalar) { return c.argument(1 + k), c.mask(1 + k) })
				})
			}
			for _, k := range kernels {
				cases = append(cases, func() { c.run(k) })
			}
			// A jump names the call before its target, as the loop then moves on.
			skipUnless := func() {
				t.branch(t.loadScalar(at(c.argument(0), t.number(0))), 1, func() { t.reassign(position, c.integer(0)) }, func() {})
			}
			pause := func() {
				t.storeScalar(at(c.argument(0), t.number(0)), position)
				t.storeScalar(at(c.argument(0), t.number(1)), t.held(step))
				t.reassign(position, words)
			}
			repeat := func() {
				t.reassign(step, t.sum(step, t.number(1)))
				left := t.sum(t.sum(steps, t.inverse(step)), t.number(1))
				t.branch(left, 1, func() {}, func() { t.reassign(position, c.integer(0)) })
			}
			dispatch(t, t.loadScalar(c.word(0)), append(cases, skipUnless, pause, repeat))
		})
	}}
}

func (c call) run(k kernel) {
	var pointers []pointer
	var ints []scalar
	for place := range strings.Fields(k.pointers) {
		pointers = append(pointers, c.argument(place))
	}
	for place := range strings.Fields(k.ints) {
		ints = append(ints, c.integer(place))
	}
	k.body(c.t, pointers, ints)
}

// recorders returns the codes, and for each kernel a method that records it or else runs it.
func recorders(kernels []kernel) string {
	text := fmt.Sprintf("import \"unsafe\"\n\nconst (\nskipUnlessCode = %d + iota\npauseCode\nrepeatCode\n)\n", len(ops)+len(kernels))
	list := func(names string) string { return strings.Join(strings.Fields(names), ", ") }
	for place, k := range kernels {
		text += fmt.Sprintf(`
			func (t *Tape) %[1]s%[2]s {
				if t != nil {
					t.record(%[3]d, []unsafe.Pointer{%[4]s}, %[5]s)
					return
				}
				%[1]s(%[6]s)
			}
		`, k.name, k.signature(), len(ops)+place, list(k.pointers), list(k.ints), list(k.pointers+" "+k.ints))
	}
	return text
}
