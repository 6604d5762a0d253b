package runtime

import "unsafe"

// RelistLocals is what Relist keeps for each goroutine, in a field that the build adds to g.
type RelistLocals struct {
	// Context is the host's number for what the goroutine works on. A new goroutine inherits it.
	// Reconciles and handler calls are positive; informers and controllers are negative.
	Context int32
	// Noticed has a bit for each input, such as the clock, that the host already knows this context to use.
	Noticed uint8
	// Query describes the cached List that is under way.
	Query any
}

// RelistGoroutine returns the locals of the calling goroutine.
func RelistGoroutine() *RelistLocals {
	return &getg().relist
}

// RelistPanic lets a deferred function see the panic that runs it, without recovering.
func RelistPanic() (value any, panicking bool) {
	p := getg()._panic
	if p == nil || p.goexit || p.recovered {
		return nil, false
	}
	return p.arg, true
}

// RelistLayout tells the host where writable memory starts, and how to find the running goroutine's context.
func RelistLayout() (writableStart, runningGoroutine, contextOffset uintptr) {
	// Only rewritten loops call this function, and the linker must not drop it.
	relistKept = relistEndlessLoop
	contextOffset = unsafe.Offsetof(g0.relist) + unsafe.Offsetof(g0.relist.Context)
	return firstmoduledata.noptrdata, uintptr(unsafe.Pointer(&m0.curg)), contextOffset
}

// RelistUnixNano reads the wall clock for packages that cannot import time.
func RelistUnixNano() int64 {
	seconds, nanoseconds := walltime()
	return seconds*1e9 + int64(nanoseconds)
}

// RelistRandom draws from the generator that RelistReseed seeds.
func RelistRandom() int64 {
	return int64(relistRandom() >> 1)
}

var relistKept func()

// relistEndlessLoop ends the program with the stack of the loop that used up its steps.
//
//go:nosplit
func relistEndlessLoop() {
	fatal("endless loop")
}

// relistGrowMemory takes the place of memory.grow. Memory cannot shrink, so after a restore
// only the host knows how much of it is in use.
//
//go:wasmimport relist grow
func relistGrowMemory(pages int32) int32
