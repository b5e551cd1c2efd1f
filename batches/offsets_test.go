package batches

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func bounds(o *offsets) []int {
	out := make([]int, o.len)
	for i := range out {
		out[i] = o.bound(i)
	}
	return out
}

func TestOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var o offsets
		want := []int{0}
		for _, stride := range rapid.SliceOf(rapid.IntRange(0, 5)).Draw(t, "strides") {
			for range rapid.IntRange(1, 3*blockLen).Draw(t, "length") {
				want = append(want, want[len(want)-1]+stride)
				o.push(want[len(want)-1])
			}
		}
		for i := range len(want) - 1 {
			if lo, hi := o.run(i); lo != want[i] || hi != want[i+1] {
				t.Fatalf("run %d is [%d, %d), want [%d, %d)", i, lo, hi, want[i], want[i+1])
			}
		}
	})
}

func TestOffsetsAreRegularAgainAfterAJump(t *testing.T) {
	var o offsets
	for i := range 1000 {
		o.push(4 * i)
	}
	for i := range 1000 {
		o.push(5000 + 7*i)
	}
	if n := len(o.irregular); n >= blockLen {
		t.Errorf("%d offsets are spelled out, want less than a block", n)
	}
}

func TestOffsetsRefuseToWrap(t *testing.T) {
	if math.MaxInt <= math.MaxUint32 {
		t.Skip("an int cannot exceed the limit")
	}
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	new(offsets).push(math.MaxInt)
}
