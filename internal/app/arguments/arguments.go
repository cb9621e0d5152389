// Package arguments reads a command line into a struct, and writes its help. The
// libraries that do so import os/user or net, with which a plain go build links the C library.
//
// The program's struct has a field for each command, and a command's has one for each flag, or embeds
// structs that do. A flag is named after its field, as --max-draws is after MaxDraws. These are the tags:
//
//	name, help, placeholder, group   how the help shows it
//	hidden                           the help leaves it out
//	arg                              it is an argument, not a flag; optional lets it be left out
//	required, default, enum          a flag that must be given; its value if not; all the values that it may have
//	sep:"none"                       a slice is given by repeating the flag, and not with commas too
package arguments

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/lang/source"
)

// A Field is a command, a flag or an argument.
type Field struct {
	Name  string
	Value reflect.Value
	tag   reflect.StructTag
}

// Has reports whether the field has that tag.
func (f Field) Has(tag string) bool {
	_, has := f.tag.Lookup(tag)
	return has
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

func fieldsOf(value reflect.Value) (fields []Field) {
	for _, field := range reflect.VisibleFields(value.Type()) {
		if field.IsExported() && !field.Anonymous {
			name := cmp.Or(field.Tag.Get("name"), strings.ToLower(wordBoundary.ReplaceAllString(field.Name, "$1-$2")))
			fields = append(fields, Field{name, value.FieldByIndex(field.Index), field.Tag})
		}
	}
	return fields
}

// A Line is a command line, as far as it has been read.
type Line struct {
	// Command has no Name before one is found. Given are its flags on the line, in order and each once.
	Command Field
	Given   []Field

	commands, flags, arguments []Field
	// lists are what ${name} stands for in an enum.
	lists map[string]string
}

// Parse returns these, and reads no further, for -h or --help and for --version.
var (
	ErrHelp    = errors.New("the help is asked for")
	ErrVersion = errors.New("the version is asked for")
)

// Parse fills in one command of the program. With an error too, the Line says how far it came.
func Parse[Program any](program *Program, words []string, lists map[string]string) (*Line, error) {
	l := &Line{commands: fieldsOf(reflect.ValueOf(program).Elem()), lists: lists}
	var positional []string
	for flagsEnded := false; len(words) > 0; words = words[1:] {
		var err error
		switch word := words[0]; {
		case word == "--" && !flagsEnded:
			flagsEnded = true
		case len(word) > 1 && word[0] == '-' && !flagsEnded:
			words, err = l.readFlag(words)
		case l.Command.Name == "":
			err = l.choose(word)
		default:
			positional = append(positional, word)
		}
		if err != nil {
			return l, err
		}
	}
	return l, l.complete(positional)
}

// find returns the field that is written as prefix+Name, or else an error with the likeliest one.
func find(fields []Field, fault, prefix, word string) (Field, error) {
	var names []string
	for _, f := range fields {
		if prefix+f.Name == word {
			return f, nil
		}
		names = append(names, f.Name)
	}
	if nearest := source.Nearest(strings.TrimLeft(word, "-"), names); nearest != "" {
		return Field{}, fmt.Errorf("%s %s, did you mean %q?", fault, word, prefix+nearest)
	}
	return Field{}, fmt.Errorf("%s %s", fault, word)
}

func (l *Line) choose(word string) (err error) {
	l.Command, err = find(l.commands, "unexpected argument", "", word)
	if err != nil {
		return err
	}
	for _, f := range fieldsOf(l.Command.Value) {
		if f.Has("arg") {
			l.arguments = append(l.arguments, f)
		} else {
			l.flags = append(l.flags, f)
		}
		if f.Has("default") {
			err = cmp.Or(err, set(f.Value, f.tag.Get("default")))
		}
	}
	return err
}

// readFlag reads the first word, and returns the words from the last that it used.
func (l *Line) readFlag(words []string) ([]string, error) {
	name, text, hasValue := strings.Cut(words[0], "=")
	switch name {
	case "-h", "--help":
		return nil, ErrHelp
	case "--version":
		return nil, ErrVersion
	}
	flag, err := find(l.flags, "unknown flag", "--", name)
	switch {
	case err != nil:
		return nil, err
	case hasValue:
	case flag.Value.Kind() == reflect.Bool:
		text = "true"
	case len(words) == 1:
		return nil, fmt.Errorf("%s needs a value", name)
	default:
		words, text = words[1:], words[1]
	}
	if flag.Has("enum") && !slices.Contains(strings.Split(l.enum(flag), ","), text) {
		return nil, fmt.Errorf("%s must be one of %s but got %q", name, l.enum(flag), text)
	}
	texts := []string{text}
	if flag.takesCommas() {
		texts = strings.Split(strings.TrimSuffix(text, ","), ",")
	}
	for _, text := range texts {
		if err := set(flag.Value, text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if !l.isGiven(flag) {
		l.Given = append(l.Given, flag)
	}
	return words, nil
}

func (l *Line) isGiven(flag Field) bool {
	return slices.ContainsFunc(l.Given, func(given Field) bool { return given.Name == flag.Name })
}

func (l *Line) enum(flag Field) string {
	return os.Expand(flag.tag.Get("enum"), func(name string) string { return l.lists[name] })
}

func (f Field) takesCommas() bool {
	return f.Value.Kind() == reflect.Slice && f.tag.Get("sep") != "none"
}

// complete hands out the arguments, of which a slice takes all that are left, and checks that nothing is missing.
func (l *Line) complete(words []string) error {
	if l.Command.Name == "" {
		return errors.New("expected a command")
	}
	for k, argument := range l.arguments {
		if len(words) == 0 && !argument.Has("optional") {
			return fmt.Errorf("expected %q", strings.Join(shown(l.arguments[k:]), " "))
		}
		count := min(len(words), 1)
		if argument.Value.Kind() == reflect.Slice {
			count = len(words)
		}
		for _, word := range words[:count] {
			if err := set(argument.Value, word); err != nil {
				return fmt.Errorf("%s: %w", argument.shown(), err)
			}
		}
		words = words[count:]
	}
	if len(words) > 0 {
		return fmt.Errorf("unexpected argument %s", words[0])
	}
	for _, flag := range l.flags {
		if flag.Has("required") && !l.isGiven(flag) {
			return fmt.Errorf("missing flags: %s", flag.shown())
		}
	}
	return nil
}

var truths = map[string]bool{"true": true, "1": true, "yes": true, "false": false, "0": false, "no": false}

// set reads text into a value, or adds it to a slice.
func set(value reflect.Value, text string) error {
	if reader, ok := value.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return reader.UnmarshalText([]byte(text))
	}
	expect := func(ok bool, what string) error {
		if ok {
			return nil
		}
		return fmt.Errorf("%q is not %s", text, what)
	}
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		return set(value.Elem(), text)
	case reflect.Slice:
		value.Set(reflect.Append(value, reflect.Zero(value.Type().Elem())))
		return set(value.Index(value.Len()-1), text)
	case reflect.Bool:
		truth, ok := truths[strings.ToLower(text)]
		value.SetBool(truth)
		return expect(ok, "true or false")
	case reflect.Uint64:
		number, err := strconv.ParseUint(text, 0, 64)
		value.SetUint(number)
		return expect(err == nil, "a whole number from 0 to 2^64 - 1")
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		value.SetFloat(number)
		return expect(err == nil, "a number")
	}
	value.SetString(text)
	return nil
}
