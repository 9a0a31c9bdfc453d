package host_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"testing"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/plugins/builtin"
)

func TestAKeyStaysOutOfLogs(t *testing.T) {
	key := host.Key(bytes.Repeat([]byte{'k'}, 16))
	env, err := host.New(t.Context(), nil, host.WithClasses(builtin.Classes()), host.WithKey(key))
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	var log bytes.Buffer
	fmt.Fprintf(&log, "%v %+v %x", env, env, key)
	slog.New(slog.NewTextHandler(&log, nil)).Info("", "key", key)
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "key", key)
	if regexp.MustCompile(`kkk|107 107|6b6b6b|a2tr`).Match(log.Bytes()) {
		t.Errorf("the key shows in %s", &log)
	}
}
