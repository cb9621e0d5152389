package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// twin writes plain Go, one lane at a time. Its handles index names.
type twin struct {
	strings.Builder
	names []string
	kinds []kind
}

// twins returns the Go forms of the kernels and of the scalar functions.
func twins(kernels []kernel) string {
	t := &twin{}
	t.line("import (\n\"math\"\n\"unsafe\"\n)")
	for _, op := range ops {
		if op.scalarDoc != "" {
			t.names, t.kinds = nil, nil
			t.line("\n// %s %s\nfunc %[1]s(a float64) float64 {", op.name, op.scalarDoc)
			t.line("return %s\n}", t.as(op.body(t, []value{value(t.name("a", float))}), float))
		}
	}
	for _, k := range kernels {
		t.names, t.kinds = nil, nil
		var pointers []pointer
		var ints []scalar
		for _, name := range strings.Fields(k.pointers) {
			pointers = append(pointers, pointer(t.name(name, integer)))
		}
		for _, name := range strings.Fields(k.ints) {
			ints = append(ints, scalar(t.name(name, integer)))
		}
		t.line("\nfunc %sGeneric%s {", k.name, k.signature())
		k.body(t, pointers, ints)
		t.line("}")
	}
	return t.String()
}

func (t *twin) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

func (t *twin) name(text string, kind kind) int {
	t.names, t.kinds = append(t.names, text), append(t.kinds, kind)
	return len(t.names) - 1
}

func (t *twin) define(kind kind, format string, args ...any) int {
	id := t.name("v"+strconv.Itoa(len(t.names)), kind)
	t.line("%s := %s", t.names[id], fmt.Sprintf(format, args...))
	return id
}

func reinterpret(text string, from, to kind) string {
	switch {
	case from == to:
		return text
	case from == pairs:
		return reinterpret(text+".bits()", integer, to)
	case to == pairs:
		return "pairOf(" + reinterpret(text, from, integer) + ")"
	case to == float:
		return "math.Float64frombits(" + text + ")"
	}
	return "math.Float64bits(" + text + ")"
}

func (t *twin) as(v value, kind kind) string { return reinterpret(t.names[v], t.kinds[v], kind) }

var goTypes = map[kind]string{float: "float64", integer: "uint64", pairs: "pair"}

func (t *twin) element(at address, goType string) string { return "*" + t.pointerTo(at, goType) }

func (t *twin) pointerTo(at address, goType string) string {
	index := t.names[at.index]
	if at.offset != 0 {
		index = fmt.Sprintf("(%s+%d)", index, at.offset)
	}
	return fmt.Sprintf("(*%s)(unsafe.Add(%s, 8*%s))", goType, t.names[at.base], index)
}

func (t *twin) lanes(n scalar, _ pressure, body func(scalar)) {
	t.loop(t.number(0), n, t.number(1), body)
}

func (t *twin) chains(n scalar, pressure pressure, body func(scalar)) { t.lanes(n, pressure, body) }

func (t *twin) row(p pointer, pressure pressure, body func(pointer)) {
	t.lanes(t.number(8), pressure, func(lane scalar) { body(t.advance(p, lane)) })
}

func (t *twin) loop(from, to, step scalar, body func(scalar)) {
	i := t.name("i"+strconv.Itoa(len(t.names)), integer)
	t.line("for %[1]s := %s; %[1]s < %[3]s; %[1]s += %[4]s {", t.names[i], t.names[from], t.names[to], t.names[step])
	body(scalar(i))
	t.line("}")
}

func (t *twin) repeat(body func() value) {
	t.line("for {")
	t.line("if !%s {\nbreak\n}\n}", t.names[body()])
}

func (t *twin) ifAny(condition value, body func()) {
	t.line("if %s {", t.names[condition])
	body()
	t.line("}")
}

func (t *twin) ifSome(condition value, body func()) { t.ifAny(condition, body) }

func (t *twin) branch(a scalar, limit int, below, otherwise func()) {
	t.line("if uint(%s) < %d {", t.names[a], limit)
	below()
	t.line("} else {")
	otherwise()
	t.line("}")
}

func (t *twin) number(n int) scalar { return scalar(t.name(strconv.Itoa(n), integer)) }

func (t *twin) sum(a, b scalar) scalar {
	return scalar(t.define(integer, "%s + %s", t.names[a], t.names[b]))
}

func (t *twin) product(a, b scalar) scalar {
	return scalar(t.define(integer, "%s * %s", t.names[a], t.names[b]))
}

func (t *twin) reassign(variable, a scalar) { t.line("%s = %s", t.names[variable], t.names[a]) }

func (t *twin) without(a, complement scalar) scalar {
	return scalar(t.define(integer, "%s &^ %s", t.names[a], t.names[complement]))
}

func (t *twin) inverse(mask scalar) scalar { return scalar(t.define(integer, "^%s", t.names[mask])) }

func (t *twin) loadScalar(at address) scalar {
	return scalar(t.define(integer, "%s", t.element(at, "int")))
}

func (t *twin) loadHalf(at address, half int) scalar {
	return scalar(t.define(integer, "int(uint32(%s >> %d))", t.element(at, "int"), 32*half))
}

func (t *twin) loadPointer(at address) pointer {
	return pointer(t.define(integer, "%s", t.element(at, "unsafe.Pointer")))
}

func (t *twin) advance(p pointer, by scalar) pointer {
	return pointer(t.define(integer, "unsafe.Add(%s, 8*%s)", t.names[p], t.names[by]))
}

func (t *twin) storeScalar(at address, a scalar) { t.line("%s = %s", t.element(at, "int"), t.names[a]) }
func (t *twin) prefetch(at address)              { t.line("_ = %s", t.names[at.base]) }
func (t *twin) spilled(argument pointer) pointer { return argument }
func (t *twin) held(a scalar) scalar             { return scalar(t.define(integer, "%s", t.names[a])) }
func (t *twin) timesEight(a scalar) scalar       { return scalar(t.define(integer, "8 * %s", t.names[a])) }

func (t *twin) anyInto(flag scalar, condition value) {
	t.line("if %s {\n%s = 1\n}", t.names[condition], t.names[flag])
}

func (t *twin) rank(ends, point address) scalar {
	return scalar(t.define(integer, "rank(%s, %s)", t.pointerTo(ends, "[8]int"), t.element(point, "int")))
}

func (t *twin) rankInto(variable value, ends address, point value) {
	t.line("%s += uint64(rank(%s, int(%s)))", t.names[variable], t.pointerTo(ends, "[8]int"), t.as(point, integer))
}

func (t *twin) constant(bits uint64, kind kind) value {
	x := math.Float64frombits(bits)
	if kind == float && x-x == 0 {
		return value(t.name("float64("+strconv.FormatFloat(x, 'g', -1, 64)+")", float))
	}
	if kind == pairs {
		return value(t.name(fmt.Sprintf("twice(%v)", math.Float32frombits(uint32(bits))), pairs))
	}
	return value(t.name(reinterpret(fmt.Sprintf("uint64(%#x)", bits), integer, kind), kind))
}

func (t *twin) load(at address, kind kind) value {
	return value(t.define(kind, "%s", t.element(at, goTypes[kind])))
}

func (t *twin) operand(at address, kind kind) value   { return t.load(at, kind) }
func (t *twin) broadcast(at address, kind kind) value { return t.load(at, kind) }
func (t *twin) spread(a scalar) value                 { return value(t.define(integer, "uint64(%s)", t.names[a])) }
func (t *twin) index(lane scalar) value               { return t.spread(lane) }

func (t *twin) gather(p pointer, indices address) value {
	return t.load(at(p, t.loadScalar(indices)), float)
}

func (t *twin) store(at address, v value) {
	t.line("%s = %s", t.element(at, goTypes[t.kinds[v]]), t.names[v])
}

func (t *twin) variable(v value) value { return value(t.define(t.kinds[v], "%s", t.names[v])) }

func (t *twin) assign(variable value, kind kind, text string) {
	t.line("%s = %s", t.names[variable], reinterpret(text, kind, t.kinds[variable]))
}

func (t *twin) set(variable, v value) { t.assign(variable, t.kinds[v], t.names[v]) }

func (t *twin) expression(format string, kind kind, args ...value) string {
	texts := make([]any, len(args))
	for k, arg := range args {
		texts[k] = t.as(arg, kind)
	}
	return fmt.Sprintf(format, texts...)
}

func (t *twin) apply(op operation, args ...value) value {
	return value(t.define(op.kind, "%s", t.expression(op.golang, op.kind, args...)))
}

func (t *twin) applyInto(op operation, variable, b value) {
	t.assign(variable, op.kind, t.expression(op.golang, op.kind, variable, b))
}

func (t *twin) fmaInto(variable, b, c value) {
	t.assign(variable, float, t.expression("math.FMA(%s, %s, %s)", float, variable, b, c))
}

func (t *twin) addProductInto(variable, a, b value) {
	t.assign(variable, float, t.expression("math.FMA(%s, %s, %s)", float, a, b, variable))
}

func (t *twin) shift(op operation, a value, bits int) value {
	return value(t.define(integer, op.golang, t.as(a, integer), bits))
}

func (t *twin) compare(op comparison, a, b value) value {
	return value(t.define(condition, "%s", t.expression(op.golang, op.kind, a, b)))
}

func (t *twin) choose(condition, yes, no value) value {
	bits := t.define(integer, "pick(%s, %s, %s)", t.names[condition], t.as(yes, integer), t.as(no, integer))
	return value(t.define(t.kinds[no], "%s", t.as(value(bits), t.kinds[no])))
}

func (t *twin) countInto(variable, condition value) {
	t.line("%s += oneIf(%s)", t.names[variable], t.names[condition])
}

func (t *twin) start(at address) value { return t.load(at, integer) }

func (t *twin) scanInto(op operation, running, v value) value {
	t.applyInto(op, running, v)
	return t.variable(running)
}
