package wire

import (
	"runtime"
	"strconv"
)

// Epoch goes up each time that the host reseeds the program.
var Epoch int32 = 1

// EpochOfSeed returns Epoch for a seed that is a reading of the clock, and 0 for any other.
// A generator with such a seed would differ in another process, so it is seeded again when the epoch changes.
func EpochOfSeed(seed int64) int32 {
	now := runtime.RelistUnixNano()
	if seed == now || seed == now/1e3 || seed == now/1e6 || seed == now/1e9 {
		return Epoch
	}
	return 0
}

// NewSeed returns a seed that follows from the host's.
func NewSeed() int64 {
	return runtime.RelistRandom()
}

func init() {
	On("reseed", func(fields []string) {
		seed, _ := strconv.ParseUint(fields[0], 16, 64)
		runtime.RelistReseed(seed)
		Epoch++
	})
}
