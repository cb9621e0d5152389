// Command gen turns the formulas of package family into the types of package
// dist, in scalar Go. It runs in the directory of package family.
package main

import (
	"bytes"
	_ "embed"
	"go/format"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

//go:embed dist.tmpl
var fileTemplate string

const folder = "../../../dist/"

// files are named as their templates are.
var files = []string{"families.go", "families_test.go"}

// truncatedTypes are the families whose truncation has a draw of its own, and so a type.
var truncatedTypes = []string{"normal", "lognormal", "student_t", "cauchy"}

func main() {
	for _, name := range files {
		code, err := render(name)
		if err == nil {
			err = os.WriteFile(folder+name, code, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func render(file string) ([]byte, error) {
	var types []goType
	for _, name := range family.Names() {
		f := family.Lookup(name)
		if !f.Variadic {
			types = append(types, goType{Family: f})
		}
		if slices.Contains(truncatedTypes, name) {
			types = append(types, goType{Family: f.Truncated, IsTruncated: true})
		}
	}
	var code bytes.Buffer
	parsed := template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(fileTemplate))
	if err := parsed.ExecuteTemplate(&code, file, types); err != nil {
		return nil, err
	}
	return format.Source(code.Bytes())
}

// A goType is a family as the templates see it.
type goType struct {
	*family.Family
	IsTruncated bool
}

func (t goType) Type() string {
	if t.IsTruncated {
		return "Truncated" + exported(t.Name)
	}
	return exported(t.Name)
}

// Fields returns the name of each argument's field, after a prefix.
func (t goType) Fields(prefix string) []string {
	fields := make([]string, len(t.Args))
	for k, arg := range t.Args {
		fields[k] = prefix + exported(strings.TrimSuffix(arg.Name, " bound"))
	}
	return fields
}

func exported(name string) string {
	if name == "sd" {
		return "SD"
	}
	var camel string
	for word := range strings.FieldsSeq(strings.ReplaceAll(name, "_", " ")) {
		camel += strings.ToUpper(word[:1]) + word[1:]
	}
	return camel
}

// symbols returns a leaf for each text, and the way back.
func symbols(texts ...string) ([]*expr.Node, map[*expr.Node]string) {
	graph, leaves := new(expr.Graph), map[*expr.Node]string{}
	nodes := make([]*expr.Node, len(texts))
	for k, text := range texts {
		nodes[k] = graph.Leaf(expr.Input, k, 0)
		leaves[nodes[k]] = text
	}
	return nodes, leaves
}

func (t goType) LogDensityBody() string {
	nodes, leaves := symbols(append([]string{"x"}, t.Fields("d.")...)...)
	return returning(leaves, t.LogDensity(nodes[0], nodes[1:]))
}

func (t goType) SupportBody() string {
	args, leaves := symbols(t.Fields("d.")...)
	lower, upper := t.Support(args)
	if lower == nil {
		lower = args[0].Const(math.Inf(-1))
	}
	if upper == nil {
		upper = args[0].Const(math.Inf(1))
	}
	return returning(leaves, lower, upper)
}

func (t goType) DrawBody() string {
	args, leaves := symbols(t.Fields("d.")...)
	return returning(leaves, t.Draw(family.OneByOne(args[0].Graph()), args))
}
