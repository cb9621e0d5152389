package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// simplify removes from a function what the back ends emit for want of foresight.
func simplify(function *ir.Function) error {
	dropUnread(function)
	threadJumps(function)
	if err := pass.PruneDanglingLabels(function); err != nil {
		return err
	}
	// Of jumps in a row, only the first can be reached.
	function.Nodes = slices.CompactFunc(function.Nodes, func(a, b ir.Node) bool { return isJump(a) && isJump(b) })
	return pass.PruneJumpToFollowingLabel(function)
}

// dropUnread removes the instructions whose results nothing reads.
func dropUnread(function *ir.Function) {
	for before := -1; before != len(function.Nodes); {
		before = len(function.Nodes)
		read := map[reg.ID]bool{}
		for _, i := range function.Instructions() {
			for _, r := range i.InputRegisters() {
				read[r.ID()] = true
			}
		}
		matters := func(output operand.Op) bool {
			r, isRegister := output.(reg.Register)
			return !isRegister || read[r.ID()]
		}
		function.Nodes = slices.DeleteFunc(function.Nodes, func(node ir.Node) bool {
			i, ok := node.(*ir.Instruction)
			return ok && len(i.Outputs) > 0 && !slices.ContainsFunc(i.Outputs, matters)
		})
	}
}

func isJump(node ir.Node) bool {
	i, ok := node.(*ir.Instruction)
	return ok && i.IsUnconditionalBranch()
}

// threadJumps sends a branch that would land on a jump to where that goes. Each
// case of a bisection would otherwise leave by a jump for every level.
func threadJumps(function *ir.Function) {
	onward := map[ir.Label]ir.Label{}
	var next ir.Node
	for _, node := range slices.Backward(function.Nodes) {
		if label, ok := node.(ir.Label); !ok {
			next = node
		} else if isJump(next) {
			onward[label] = *next.(*ir.Instruction).TargetLabel()
		}
	}
	for _, i := range function.Instructions() {
		for i.IsBranch && onward[*i.TargetLabel()] != "" {
			i.Operands[0] = operand.LabelRef(onward[*i.TargetLabel()])
		}
	}
}
