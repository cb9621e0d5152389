package kernel

// A Recurrence is a program on single rows of Width values, which runs once for
// each step in time. Where Run spends its time on finding the operands of so short
// an instruction, this finds an Op once for each run of instructions that share
// it, and takes plain offsets into one table.
type Recurrence struct {
	// operands holds two offsets to a word, as they are at step, and strides what each step adds to them.
	operands, strides []int
	step              int
	// runs has an Op and a range of operands for each run.
	runs []int
}

// A Track is the row at Offset + step*Stride, which must lie from 0 to 2^31.
type Track struct{ Offset, Stride int }

// Append adds an instruction. Its tracks are the output, and then the inputs that op reads.
func (r *Recurrence) Append(op Op, tracks ...Track) {
	if len(r.runs) == 0 || r.runs[len(r.runs)-3] != int(op) {
		r.runs = append(r.runs, int(op), len(r.operands), 0)
	}
	for k := 0; k < len(tracks); k += 2 {
		word := tracks[k]
		if k+1 < len(tracks) {
			word = Track{word.Offset + tracks[k+1].Offset<<32, word.Stride + tracks[k+1].Stride<<32}
		}
		r.operands, r.strides = append(r.operands, word.Offset), append(r.strides, word.Stride)
	}
	r.runs[len(r.runs)-1] = len(r.operands)
}

// Run makes the steps from to to-1, and ends the appending. It checks no bounds.
func (r *Recurrence) Run(memory []float64, from, to int) {
	if words := Padded(len(r.operands)); words > len(r.operands) {
		r.operands, r.strides = append(Aligned[int](words)[:0], r.operands...)[:words], append(Aligned[int](words)[:0], r.strides...)[:words]
	}
	if by := from - r.step; by != 0 {
		for k, stride := range r.strides {
			r.operands[k] += by * stride
		}
	}
	r.step = max(from, to)
	recur(start(memory), start(r.operands), start(r.runs), start(r.strides), len(r.runs), len(r.strides), to-from)
}
