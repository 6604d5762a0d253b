package main

import "encoding/binary"

// A reader decodes WebAssembly's binary format. It trusts its input, which Go's linker has just written.
type reader struct {
	bytes []byte
	at    int
}

func (r *reader) more() bool {
	return r.at < len(r.bytes)
}

func (r *reader) byte() byte {
	r.at++
	return r.bytes[r.at-1]
}

// number also skips a signed number, and reads it rightly if it is not negative.
func (r *reader) number() int {
	value := 0
	for shift := 0; ; shift += 7 {
		next := r.byte()
		value |= int(next&0x7f) << shift
		if next < 0x80 {
			return value
		}
	}
}

// sized reads a length and then so many bytes.
func (r *reader) sized() []byte {
	size := r.number()
	r.at += size
	return r.bytes[r.at-size : r.at]
}

func (r *reader) rest() []byte {
	return r.bytes[r.at:]
}

func appendNumber(out []byte, value int) []byte {
	return binary.AppendUvarint(out, uint64(value))
}

// appendSigned is for values that are not negative.
func appendSigned(out []byte, value int) []byte {
	for value >= 0x40 {
		out = append(out, byte(value)|0x80)
		value >>= 7
	}
	return append(out, byte(value))
}

func appendSized(out, content []byte) []byte {
	return append(appendNumber(out, len(content)), content...)
}
