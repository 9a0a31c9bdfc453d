package main

import (
	"testing"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/conformance"
)

func TestConformance(t *testing.T) {
	conformance.TestCodec(t, sdk.CodecClass("com.example.BrotliCodec", sdk.WithConf(newCodec)))
}
