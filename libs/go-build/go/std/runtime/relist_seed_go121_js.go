//go:build !go1.22

package runtime

// RelistReseed restarts the generator behind map order, select and math/rand.
func RelistReseed(seed uint64) {
	getg().m.fastrand = seed | 1
}

func relistRandom() uint64 {
	return fastrand64()
}
