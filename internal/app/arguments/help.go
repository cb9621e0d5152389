package arguments

import (
	"fmt"
	"go/doc/comment"
	"io"
	"reflect"
	"slices"
	"strings"
)

const pageWidth = 80

// WriteHelp describes the line's command or, if it has none, the program. A command's method Help adds to its tag.
func (l *Line) WriteHelp(w io.Writer, program, description string) {
	synopsis, heading, listed := []string{"<command>"}, "Commands:", l.commands
	if l.Command.Name != "" {
		required := slices.DeleteFunc(slices.Clone(l.flags), func(f Field) bool { return !f.Has("required") })
		synopsis, heading, listed = shown(slices.Concat([]Field{l.Command}, required, l.arguments)), "Arguments:", l.arguments
		description = l.Command.tag.Get("help")
		if more, ok := l.Command.Value.Addr().Interface().(interface{ Help() string }); ok {
			description += "\n\n" + more.Help()
		}
	}
	fmt.Fprintf(w, "Usage: %s %s [flags]\n\n%s", program, strings.Join(synopsis, " "), wrapped(description, pageWidth))
	l.writeTable(w, heading, listed)
	fmt.Fprint(w, "\nFlags:\n  -h, --help       Show context-sensitive help.\n      --version    Show the version and the CPU tier.\n")
	var groups []string
	members := map[string][]Field{}
	for _, flag := range l.flags {
		group := flag.tag.Get("group")
		if flag.Has("hidden") {
			continue
		}
		if members[group] == nil {
			groups = append(groups, group)
		}
		members[group] = append(members[group], flag)
	}
	for _, group := range groups {
		l.writeTable(w, group, members[group])
	}
	if l.Command.Name == "" {
		fmt.Fprintf(w, "\nRun \"%s <command> --help\" for more information on a command.\n", program)
	}
}

func (l *Line) writeTable(w io.Writer, heading string, fields []Field) {
	fmt.Fprintf(w, "\n%s\n", heading)
	names, margin := shown(fields), 0
	for _, name := range names {
		margin = max(margin, len("  "+name+"    "))
	}
	for k, f := range fields {
		name := "  " + names[k]
		for line := range strings.Lines(wrapped(strings.ReplaceAll(f.tag.Get("help"), "${enum}", l.enum(f)), pageWidth-margin)) {
			fmt.Fprintf(w, "%-*s%s", margin, name, line)
			name = ""
		}
	}
}

// wrapped fills paragraphs, and leaves indented lines as they are.
func wrapped(text string, width int) string {
	printer := comment.Printer{TextWidth: width, TextCodePrefix: "    "}
	return string(printer.Text(new(comment.Parser).Parse(text)))
}

func shown(fields []Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.shown())
	}
	return names
}

// shown returns the field as a synopsis has it.
func (f Field) shown() string {
	switch {
	case f.Has("cmd"):
		return f.Name
	case f.Has("optional"):
		return "[<" + f.Name + ">]"
	case f.Has("arg") && f.Value.Kind() == reflect.Slice:
		return "<" + f.Name + "> ..."
	case f.Has("arg"):
		return "<" + f.Name + ">"
	case f.Value.Kind() == reflect.Bool:
		return "--" + f.Name
	case f.takesCommas():
		return "--" + f.Name + "=" + f.tag.Get("placeholder") + ",..."
	}
	return "--" + f.Name + "=" + f.tag.Get("placeholder")
}
