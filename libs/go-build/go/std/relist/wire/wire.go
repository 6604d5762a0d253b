// Package wire is the operator's one line to Relist. A message is a list of strings, the first of which names it.
//
// The standard library imports this package, so any change to it makes Go compile everything again.
package wire

import (
	"runtime"
	"strconv"
	"unsafe"
)

//go:wasmimport relist call
//go:noescape
func call(context int32, message unsafe.Pointer, length int32, out unsafe.Pointer) int32

func send(message []string, out unsafe.Pointer) int32 {
	return call(Context(), unsafe.Pointer(unsafe.SliceData(message)), int32(len(message)), out)
}

// Call hands the host a message, and returns its answer at once. No other goroutine runs meanwhile.
func Call(message ...string) int32 {
	return send(message, nil)
}

// CallInto is Call for a message that the host answers by filling out.
func CallInto(out []int32, message ...string) int32 {
	return send(message, unsafe.Pointer(unsafe.SliceData(out)))
}

// ask is Call for an answer that is itself a message. Only one goroutine at a time may ask.
func ask(question string) []string {
	size := Call(question)
	if size == 0 {
		return nil
	}
	packed := make([]byte, size)
	send([]string{"collect"}, unsafe.Pointer(&packed[0]))
	rest := unsafe.String(&packed[0], size)
	var message []string
	for rest != "" {
		end := 4 + (int(rest[0]) | int(rest[1])<<8 | int(rest[2])<<16 | int(rest[3])<<24)
		message = append(message, rest[4:end])
		rest = rest[end:]
	}
	return message
}

// Context returns the host's number for what the calling goroutine works on.
func Context() int32 {
	return runtime.RelistGoroutine().Context
}

// Enter moves the calling goroutine to a context, and returns the one that it left.
func Enter(context int32) (earlier int32) {
	locals := runtime.RelistGoroutine()
	earlier = locals.Context
	locals.Context = context
	locals.Noticed = 0
	return earlier
}

// Print writes to standard output or standard error.
func Print(text []byte) {
	Call("print", unsafe.String(unsafe.SliceData(text), len(text)))
}

// Text formats one of the host's numbers for a message.
func Text(number int32) string {
	return strconv.Itoa(int(number))
}

// Number reads a number that the host put in a message.
func Number(text string) int32 {
	number, _ := strconv.Atoi(text)
	return int32(number)
}

var receivers = map[string]func(fields []string){}

// On registers what to do with a message from the host. Call it from init; receive must not block.
func On(name string, receive func(fields []string)) {
	receivers[name] = receive
}

// Receive runs each time that the host resumes the program. It returns false if a timer is the reason.
func Receive() bool {
	message := ask("next")
	if message == nil {
		return false
	}
	if receive := receivers[message[0]]; receive != nil {
		receive(message[1:])
	}
	return true
}

func init() {
	writableStart, runningGoroutine, contextOffset := runtime.RelistLayout()
	Call("layout", Text(int32(writableStart)), Text(int32(runningGoroutine)), Text(int32(contextOffset)))
	On("collect-garbage", func([]string) { go runtime.GC() })
}
