package rules

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Sums holds what some batches of an experiment found. It is plain data that
// survives JSON, and its size grows only with the logarithm of their number.
type Sums struct {
	Design
	// Parts has an element for each of Particles.
	Parts []Part
}

// A Part holds the sums for one number of particles.
//
// Floating-point sums depend on their order, so batches are added in pairs,
// up a binary tree that is fixed by their numbers. Blocks are the subtrees that
// are complete so far, from the first batch to the last.
type Part struct {
	Blocks []Block
	Timing Timing
}

// A Block sums Count batches from First on. Count is a power of two that divides First.
type Block struct {
	First, Count int
	// Replicates counts those in the sums, and Failed the others. Failure
	// explains one of those.
	Replicates, Failed int
	Failure            string `json:",omitempty"`
	// Cells has, rule after rule, the average over time and then, under ByTime, each time.
	Cells []Cell
}

// A Cell sums one rule's updates and squared jumps over replicates.
type Cell struct{ Updates, Jumps Moments }

// Moments are the sums of a figure, of its square, and of its product with the
// baseline rule's figure in the same replicate.
type Moments struct{ Sum, Squares, Products float64 }

func momentsOf(values, baseline []float64, lanes []int) (m Moments) {
	for _, lane := range lanes {
		x := values[lane]
		m = m.plus(Moments{x, x * x, x * baseline[lane]})
	}
	return m
}

func (m Moments) plus(other Moments) Moments {
	return Moments{m.Sum + other.Sum, m.Squares + other.Squares, m.Products + other.Products}
}

// absorb adds the block that comes next.
func (b *Block) absorb(next Block) {
	b.Count, b.Replicates, b.Failed = b.Count+next.Count, b.Replicates+next.Replicates, b.Failed+next.Failed
	b.Failure = cmp.Or(b.Failure, next.Failure)
	for k, cell := range next.Cells {
		b.Cells[k] = Cell{b.Cells[k].Updates.plus(cell.Updates), b.Cells[k].Jumps.plus(cell.Jumps)}
	}
}

func (b Block) end() int { return b.First + b.Count }

func (b Block) cloned() Block {
	b.Cells = slices.Clone(b.Cells)
	return b
}

// add takes a block over, and joins it with its sibling as long as that is there.
func (p *Part) add(block Block) error {
	at, _ := slices.BinarySearchFunc(p.Blocks, block.First, func(b Block, first int) int { return cmp.Compare(b.First, first) })
	for _, neighbour := range p.Blocks[max(at-1, 0):min(at+1, len(p.Blocks))] {
		if first := max(neighbour.First, block.First); first < min(neighbour.end(), block.end()) {
			return fmt.Errorf("replicate %d is there twice", first*BatchSize+1)
		}
	}
	p.Blocks = slices.Insert(p.Blocks, at, block)
	for {
		if p.Blocks[at].First&p.Blocks[at].Count != 0 {
			at-- // it is the right one of its pair
		}
		if at < 0 || at+1 == len(p.Blocks) || !siblings(p.Blocks[at], p.Blocks[at+1]) {
			return nil
		}
		p.Blocks[at].absorb(p.Blocks[at+1])
		p.Blocks = slices.Delete(p.Blocks, at+1, at+2)
	}
}

func siblings(left, right Block) bool { return left.Count == right.Count && left.end() == right.First }

// Merge adds other batches of the same experiment, in any order. It cannot see
// whether they are of the same model. After an error s is of no further use.
func (s *Sums) Merge(other *Sums) error {
	if err := errors.Join(s.check(), other.check()); err != nil {
		return err
	}
	if !reflect.DeepEqual(s.Design, other.Design) {
		return errors.New("the sums are of experiments with different options")
	}
	for k, part := range other.Parts {
		s.Parts[k].Timing.add(part.Timing)
		for _, block := range part.Blocks {
			if err := s.Parts[k].add(block.cloned()); err != nil {
				return err
			}
		}
	}
	return nil
}

// check guards against sums that were damaged in a file.
func (s *Sums) check() error {
	whole := len(s.Parts) == len(s.Particles) && s.Steps > 0 && s.Replicates > 0 && s.Baseline >= 0 && s.Baseline < len(s.Rules)
	for _, part := range s.Parts {
		whole = whole && (part.Timing.Batches == 0 || len(part.Timing.Backward) == len(s.Rules))
		for _, b := range part.Blocks {
			aligned := b.First >= 0 && b.Count > 0 && (b.First|b.Count)&(b.Count-1) == 0
			whole = whole && aligned && b.end() <= s.Batches() && len(b.Cells) == len(s.Rules)*s.rows()
		}
	}
	if !whole {
		return errors.New("the sums of the experiment are damaged")
	}
	return nil
}

// total adds up the blocks, which must hold all the batches.
func (p Part) total(batches int) (total Block, err error) {
	for k, block := range p.Blocks {
		if k == 0 && block.First == 0 {
			total = block.cloned()
		} else if block.First == total.Count {
			total.absorb(block)
		}
	}
	if total.Count < batches {
		return total, fmt.Errorf("replicate %d is missing", total.Count*BatchSize+1)
	}
	return total, nil
}
