package wire

import (
	"runtime"
	"strconv"
	"strings"
)

// An origin says whose code a frame runs.
type origin uint8

const (
	library origin = iota
	operator
	generated
	// Helpers read the clock, or draw random numbers, on their caller's behalf.
	clockHelper
	randomHelper
)

// Files are named as by -trimpath, and here without their module's version.
var (
	clockHelpers  = []string{"time/", "k8s.io/utils/clock/", "k8s.io/apimachinery/pkg/util/clock/", "k8s.io/apimachinery/pkg/apis/meta/v1/"}
	randomHelpers = []string{"math/", "crypto/", "io/", "encoding/binary/", "github.com/google/uuid/", "k8s.io/apimachinery/pkg/util/rand/", "k8s.io/apimachinery/pkg/util/uuid/"}

	ownModules     = ask("own-modules")
	generatedFiles = ask("generated-files")
)

// A fixed table needs no lock, which time.Now could not take.
var knownOrigins [1021]struct {
	pc     uintptr
	origin origin
}

func originOf(pc uintptr) origin {
	known := &knownOrigins[pc%uintptr(len(knownOrigins))]
	if known.pc != pc {
		file, _ := runtime.FuncForPC(pc - 1).FileLine(pc - 1)
		found := originOfFile(file)
		known.pc, known.origin = pc, found
	}
	return known.origin
}

func originOfFile(file string) origin {
	module, versioned, isDependency := strings.Cut(file, "@")
	if isDependency {
		_, inModule, _ := strings.Cut(versioned, "/")
		file = module + "/" + inModule
	}
	switch {
	case hasAnyPrefix(file, clockHelpers):
		return clockHelper
	case hasAnyPrefix(file, randomHelpers):
		return randomHelper
	case isDependency || !hasAnyPrefix(file, ownModules):
		return library
	case hasAnyPrefix(file, generatedFiles):
		return generated
	}
	return operator
}

func hasAnyPrefix(text string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// Caller returns the innermost frame that the operator's authors wrote, or empty strings.
func Caller() (file, line, function string) {
	// Unwinding is the cost, and a cached read is seldom far from its caller.
	var frames [64]uintptr
	for _, depth := range [...]int{12, len(frames)} {
		count := runtime.Callers(3, frames[:depth])
		for _, pc := range frames[:count] {
			if originOf(pc) == operator {
				found := runtime.FuncForPC(pc - 1)
				path, number := found.FileLine(pc - 1)
				return path, strconv.Itoa(number), found.Name()
			}
		}
		if count < depth {
			break
		}
	}
	return "", "", ""
}

// ReadClock is called by time.Now and its like.
func ReadClock() {
	if isUnnoticed(clockHelper) {
		var frames [3]uintptr
		notice("clock", clockHelper, frames[:runtime.Callers(3, frames[:])])
	}
}

// DrewRandom is called by the sources of math/rand and crypto/rand.
func DrewRandom() {
	if isUnnoticed(randomHelper) {
		var frames [16]uintptr
		notice("random", randomHelper, frames[:runtime.Callers(3, frames[:])])
	}
}

// Inputs count in a reconcile or a handler, and at startup, which the host ends by reseeding.
func isUnnoticed(helper origin) bool {
	locals := runtime.RelistGoroutine()
	return (locals.Context > 0 || Epoch == 1) && locals.Noticed&(1<<helper) == 0
}

// notice tells the host of an input if the operator asked for it. Logs and metrics ask all the time.
func notice(input string, helper origin, frames []uintptr) {
	for _, pc := range frames {
		found := originOf(pc)
		if found == operator {
			runtime.RelistGoroutine().Noticed |= 1 << helper
			Call("input", input)
		}
		if found != helper {
			return
		}
	}
}
