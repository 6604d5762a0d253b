//go:build go1.22

package runtime

// RelistReseed restarts the generators behind map order, select and math/rand.
func RelistReseed(seed uint64) {
	mp := getg().m
	mp.chacha8.Init64([4]uint64{seed})
	relistRandomize(&mp.cheaprand)
}

// The width of the state differs between versions of Go.
func relistRandomize[T uint32 | uint64](state *T) {
	*state = T(rand()) | 1
}

func relistRandom() uint64 {
	return rand()
}
