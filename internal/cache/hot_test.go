package cache

import "testing"

func TestHotStaysWithinItsBoundAndKeepsTheNewEntry(t *testing.T) {
	const size, fit = MaxBytes/10 - overhead, 10
	var h Hot[int, int]
	for key := range 3 * fit {
		h.Put(key, 0, size)
		h.Put(key, -key, size)
		if v, ok := h.Get(key, key/2); !ok || v != -key || len(h.table()) != min(key+1, fit) {
			t.Fatalf("after key %d: it has %d, %t, among %d entries", key, v, ok, len(h.table()))
		}
	}
	h.Put(-1, 1, 2*MaxBytes)
	if _, ok := h.Get(-1, -1); !ok || len(h.table()) != 1 {
		t.Errorf("an entry past the bound is among %d", len(h.table()))
	}
}

func TestHotKeepsApartTheKeysOfOneHint(t *testing.T) {
	var h Hot[int, int]
	h.Put(1, 10, 0)
	h.Put(2, 20, 0)
	for _, key := range []int{1, 2, 1, 3, 2} {
		if v, ok := h.Get(key, 0); ok != (key < 3) || ok && v != 10*key {
			t.Errorf("key %d has %d, %t", key, v, ok)
		}
	}
}
