package main

import "regexp"

// Go compiles a function to a loop around nested blocks, with a br_table that picks the block to run:
//
//	loop
//	  block block block  local.get 0  br_table …  end  (first basic block)  end  (second)  end  (third)
//	end
//
// Every jump sets local 0 and goes round the loop. Here a jump forwards becomes a plain br, which is much quicker, and
// a jump backwards counts a step, so that an endless loop can be ended at the same point on every machine.

const (
	opUnreachable  = 0x00
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opCall         = 0x10
	opCallIndirect = 0x11
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opFirstLoad    = 0x28
	opI64Store     = 0x37
	opLastStore    = 0x3e
	opMemorySize   = 0x3f
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32Eqz       = 0x45
	opI32Sub       = 0x6b
	opLastPlain    = 0xc4
	opExtended     = 0xfc
	memoryCopy     = 10
	memoryFill     = 11

	typeI32  = 0x7f
	typeNone = 0x40

	// The global that is Go's stack pointer.
	stackPointer = 0
	// A program counter is (firstFunction + the function's place in the code section) << 16 | its basic block.
	firstFunction = 0x1000
)

type loopGuard struct {
	// steps is the global that counts down, and onEndless the function to call at zero.
	steps, onEndless int
	names            []string
}

// One large RSA key takes billions of steps in these packages, whose loops all end.
var uncounted = regexp.MustCompile(`^(math_big|crypto_internal_(fips140_)?bigmod)\.`)

func rewriteCode(code []byte, guard loopGuard) []byte {
	in := reader{bytes: code}
	count := in.number()
	out := appendNumber(make([]byte, 0, len(code)), count)
	var rewritten []byte
	for place := 0; place < count; place++ {
		body := in.sized()
		var ok bool
		if rewritten, ok = rewriteFunction(rewritten[:0], body, place, guard); ok {
			body = rewritten
		}
		out = appendSized(out, body)
	}
	return out
}

// rewriteFunction returns false for a function with an instruction that it does not know, which then stays as it is.
func rewriteFunction(out, body []byte, place int, guard loopGuard) ([]byte, bool) {
	in := reader{bytes: body}
	for groups := in.number(); groups > 0; groups-- {
		in.number()
		in.byte()
	}
	var (
		copied, depth, loopDepth int
		// tableDepth is the depth at the br_table, and innermost that of the innermost of its blocks that is still open.
		tableDepth, innermost int
		labels                []int
	)
	for in.more() {
		start := in.at
		switch op := in.byte(); op {
		case opBlock, opLoop, opIf:
			in.byte()
			depth++
			if op == opLoop && labels == nil {
				loopDepth = depth
			}
		case opEnd:
			depth--
			innermost = min(innermost, depth)
		case opBrTable:
			if labels != nil {
				return out, false
			}
			for count := in.number() + 1; count > 0; count-- {
				labels = append(labels, in.number())
			}
			tableDepth, innermost = depth, depth
		case opI32Const:
			target := in.number()
			if loopDepth == 0 || target >= len(labels) || !readJump(&in, depth-loopDepth) {
				continue
			}
			out = append(out, body[copied:start]...)
			if targetDepth := tableDepth - labels[target]; targetDepth <= innermost {
				out = appendNumber(append(out, opBr), depth-targetDepth)
				copied = in.at
				continue
			}
			if !uncounted.MatchString(guard.names[place]) {
				out = guard.appendStep(out, (firstFunction+place)<<16|lastCounter(labels, tableDepth-innermost-1))
			}
			copied = start
		default:
			if !skipOperands(&in, op) {
				return out, false
			}
		}
	}
	return append(out, body[copied:]...), true
}

// lastCounter returns the last program counter within a basic block. The first may still have the line of the block before.
func lastCounter(labels []int, block int) int {
	last := 0
	for last+1 < len(labels) && labels[last+1] <= block {
		last++
	}
	return last
}

// readJump reads `local.set 0; br label` if that comes next.
func readJump(in *reader, label int) bool {
	ahead := *in
	if ahead.byte() != opLocalSet || ahead.number() != 0 || ahead.byte() != opBr || ahead.number() != label {
		return false
	}
	*in = ahead
	return true
}

func skipOperands(in *reader, op byte) bool {
	switch {
	case op == opBr, op == opBrIf, op == opCall, op >= opLocalGet && op <= opGlobalSet, op >= opMemorySize && op <= opI64Const:
		in.number()
	case op == opCallIndirect, op >= opFirstLoad && op <= opLastStore:
		in.number()
		in.number()
	case op == opF32Const:
		in.at += 4
	case op == opF64Const:
		in.at += 8
	case op == opExtended:
		switch extended := in.number(); {
		case extended == memoryCopy:
			in.at += 2
		case extended == memoryFill:
			in.at++
		case extended > 7:
			return false
		}
	case op > opLastPlain:
		return false
	}
	return true
}

// appendStep counts a step. After the last one it calls onEndless as Go would, from the end of the loop.
func (g loopGuard) appendStep(out []byte, pc int) []byte {
	out = appendNumber(append(out, opGlobalGet), g.steps)
	out = appendNumber(append(out, opI32Const, 1, opI32Sub, opGlobalSet), g.steps)
	out = appendNumber(append(out, opGlobalGet), g.steps)
	out = append(out, opI32Eqz, opIf, typeNone)
	out = append(out, opGlobalGet, stackPointer, opI32Const, 8, opI32Sub, opGlobalSet, stackPointer)
	out = appendSigned(append(out, opGlobalGet, stackPointer, opI64Const), pc+1)
	out = append(out, opI64Store, 3, 0)
	out = appendNumber(append(out, opI32Const, 0, opCall), g.onEndless)
	return append(out, opUnreachable, opEnd)
}
