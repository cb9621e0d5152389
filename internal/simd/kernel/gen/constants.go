package main

import "fmt"

// A constantTable holds the numbers 0 to 15, and then each constant four times
// over, which fills one AVX2 register or a pair of NEON's.
type constantTable struct {
	words   []uint64
	offsets map[uint64]int
}

func newConstantTable() *constantTable {
	return &constantTable{[]uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, map[uint64]int{}}
}

// offset returns the place of a constant, in bytes.
func (c *constantTable) offset(bits uint64) int {
	if _, known := c.offsets[bits]; !known {
		c.offsets[bits] = 8 * len(c.words)
		c.words = append(c.words, bits, bits, bits, bits)
	}
	return c.offsets[bits]
}

// appendTo defines the table as the symbol constants<> of an assembly file.
func (c *constantTable) appendTo(text []byte) []byte {
	text = append(text, '\n')
	for k, word := range c.words {
		text = fmt.Appendf(text, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*k, word)
	}
	return fmt.Appendf(text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(c.words))
}
