package batches

import (
	"slices"
	"unsafe"
)

// sizeOf returns the bytes that s holds on the heap, spare capacity included.
func sizeOf[E any](s []E) int {
	var e E
	return cap(s) * int(unsafe.Sizeof(e))
}

// grow makes room for n more elements by doubling. Left to itself append
// grows a large slice by a quarter, and so copies each element four times.
func grow[E any](s []E, n int) []E {
	if n <= cap(s)-len(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

// trim gives up the spare capacity of s, if there is enough to justify a copy.
func trim[E any](s []E) []E {
	if cap(s)-len(s) <= len(s)/4 {
		return s
	}
	return slices.Clone(s)
}
