package main

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/blockserde/blockserde/examples/internal/dropin"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
)

func TestDropIn(t *testing.T) {
	m := dropin.Manager(t, dropin.Build(t, "brotli"), new(config.Config).Set(config.KeyCodec, "com.example.BrotliCodec"))
	var block bytes.Buffer
	w, err := m.CompressWriter(t.Context(), host.ShuffleBlock(0, 0, 0), &block)
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(w, "a shuffle block")
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(brotli.NewReader(&block)); err != nil || string(got) != "a shuffle block" {
		t.Errorf("Brotli reads %q (%v)", got, err)
	}
}
