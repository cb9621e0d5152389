package kernel

import "unsafe"

// A Tape runs a loop whose steps make the same kernel calls, on tables that move on
// by a row with each step. With few particles the Go code between those calls
// would take as long as they do. So that code is run once, while the tape
// records the calls and makes none. Play then makes them, for many steps in one call.
//
// What a step does other than through the tape is lost, and so are its choices
// other than by If. A nil Tape makes each call at once, so that the same code
// serves the steps that are not played.
type Tape struct {
	calls []call
	// direction is 1 if the steps rise, and -1 if they fall.
	direction         int
	tracks            []*track
	uniforms, normals supply
	// open lists the Ifs that have not ended.
	open []int
	// pauses has an entry for each call, and paused the word and the step of the last pause.
	pauses []func(step int)
	paused [2]int
}

// A call is a kernel or an Op with its arguments. The player knows its layout (gen/tape.go).
type call struct {
	code      int
	integers  [4]int
	arguments [6]argument
}

// An argument lies stride words further on with each step. An Op takes its mask as an Operand's.
type argument struct {
	at           unsafe.Pointer
	stride, mask int
}

const callWords = int(unsafe.Sizeof(call{}) / 8)

// A Flag is a kernel's answer of yes or no: zero is no.
type Flag int

// Record returns the tape of one step, which run makes after calling Follow for
// each table that moves. Direction is 1 if the steps will rise, and -1 if they will fall.
func Record(step, direction int, run func(*Tape)) *Tape {
	t := &Tape{direction: direction}
	run(t)
	t.record(repeatCode, nil, -callWords)
	t.link(step)
	return t
}

func (t *Tape) record(code int, pointers []unsafe.Pointer, integers ...int) *call {
	c := call{code: code}
	copy(c.integers[:], integers)
	for k, p := range pointers {
		c.arguments[k] = argument{at: p, mask: Column}
	}
	t.calls, t.pauses = append(t.calls, c), append(t.pauses, nil)
	return &t.calls[len(t.calls)-1]
}

// Run records the function Run.
func (t *Tape) Run(program []Instruction, bases []*float64, n int) {
	for _, instruction := range program {
		c := t.record(int(instruction.Op), nil, n)
		for k, operand := range append([]Operand{instruction.Out}, instruction.In[:instruction.Op.operands()]...) {
			c.arguments[k] = argument{at: unsafe.Add(unsafe.Pointer(bases[operand.Base]), 8*operand.Offset), mask: operand.Mask}
		}
	}
}

// If reports whether flag is set. While recording it is always true, and what
// is recorded up to EndIf will be played only in the steps that find it set.
func (t *Tape) If(flag *Flag) bool {
	if t == nil {
		return *flag != 0
	}
	t.beginIf(flag)
	return true
}

func (t *Tape) beginIf(flag *Flag) {
	t.open = append(t.open, len(t.calls))
	t.record(skipUnlessCode, []unsafe.Pointer{unsafe.Pointer(flag)})
}

// EndIf ends what an If that was true began.
func (t *Tape) EndIf() {
	if t != nil {
		last := len(t.open) - 1
		t.calls[t.open[last]].integers[0], t.open = (len(t.calls)-1)*callWords, t.open[:last]
	}
}

// Pause calls Go code for this step, or records a call of it for the step being
// played. That code must not draw random numbers, as the tape takes them in advance.
func (t *Tape) Pause(step int, run func(step int)) {
	if t == nil {
		run(step)
		return
	}
	t.record(pauseCode, []unsafe.Pointer{unsafe.Pointer(&t.paused)})
	t.pauses[len(t.calls)-1] = run
}

// Play runs that many steps from first on. They take the same draws as they would one by one.
func (t *Tape) Play(first, steps int, draws Draws) {
	for _, k := range t.tracks {
		k.point(k.row(first))
	}
	if t.uniforms.count > 0 {
		t.uniforms.point(start(draws.Uniforms(steps * t.uniforms.count)))
	}
	if t.normals.count > 0 {
		t.normals.point(start(draws.Normals(steps * t.normals.count)))
	}
	for from, played := 0, 0; ; from, played = t.paused[0]+callWords, t.paused[1] {
		t.paused[0] = -1
		play(start(t.calls), from, len(t.calls)*callWords, played, steps)
		if t.paused[0] < 0 {
			return
		}
		t.pauses[t.paused[0]/callWords](first + t.direction*t.paused[1])
	}
}
