// Package sealed encodes saved state so that reading it back finds out damage,
// another version, or another kind of thing.
package sealed

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"reflect"
)

// A Kind names what is saved. Its Version rises whenever the same bytes would
// no longer continue in the same way.
type Kind struct {
	Name    string
	Version uint32
}

// Encode returns the kind's name and version, the value, and a checksum.
func Encode[T any](kind Kind, value T) ([]byte, error) {
	out := bytes.NewBuffer(binary.LittleEndian.AppendUint32([]byte(kind.Name), kind.Version))
	if err := gob.NewEncoder(out).Encode(value); err != nil {
		return nil, fmt.Errorf("cannot save a %s: %w", kind.Name, err)
	}
	return binary.LittleEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

// Decode reads what Encode wrote.
func Decode[T any](kind Kind, data []byte) (value T, err error) {
	const word = 4
	rest, named := bytes.CutPrefix(data, []byte(kind.Name))
	if !named || len(rest) < 2*word {
		return value, fmt.Errorf("this is not a saved %s", kind.Name)
	}
	if version := binary.LittleEndian.Uint32(rest); version != kind.Version {
		return value, fmt.Errorf("the %s was saved in format %d, and this mote reads format %d", kind.Name, version, kind.Version)
	}
	if end := len(data) - word; crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return value, fmt.Errorf("the saved %s is damaged or cut short", kind.Name)
	}
	if err := gob.NewDecoder(bytes.NewReader(rest[word:])).Decode(&value); err != nil {
		return value, fmt.Errorf("cannot read the saved %s: %w", kind.Name, err)
	}
	return value, nil
}

// Check refuses a type with a field that gob would drop in silence.
func Check(t reflect.Type) error { return check(t, map[reflect.Type]bool{}) }

func check(t reflect.Type, seen map[reflect.Type]bool) error {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) {
		return nil
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Pointer, reflect.Map:
		return check(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if kind := field.Type.Kind(); !field.IsExported() || kind == reflect.Func || kind == reflect.Chan {
				return fmt.Errorf("the field %s of %v would not be saved: export it, or give the type MarshalBinary and UnmarshalBinary", field.Name, t)
			}
			if err := check(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
