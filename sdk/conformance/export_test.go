package conformance

import (
	"context"

	"github.com/blockserde/blockserde/sdk"
)

// RunLinked is Run with the linked cases too, for an executable that offers the class.
func RunLinked(ctx context.Context, executable string, class sdk.Class, opts ...Option) (Report, error) {
	s := newSuite(ctx, executable, opts)
	s.linked = &class
	return s.report()
}
