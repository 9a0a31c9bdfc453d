package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/blockserde/blockserde"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
)

type instanceKey struct {
	role     sdk.Role
	name     string
	block    config.BlockType
	settings string // those that replace the block's
}

// instanceCache holds each instance from its first use on. A failure is not
// kept, so a plugin that arrives later is found.
type instanceCache struct {
	mu    sync.RWMutex
	slots map[instanceKey]*instanceSlot
}

type instanceSlot struct {
	turn chan struct{} // held while constructing
	made *stage.Handle // guarded by the cache's mutex
}

func (c *instanceCache) lookup(key instanceKey) *stage.Handle {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if slot := c.slots[key]; slot != nil {
		return slot.made
	}
	return nil
}

// fill constructs an instance once, however many streams ask for it at a time.
func (c *instanceCache) fill(ctx context.Context, key instanceKey, construct func() (*stage.Handle, error)) (*stage.Handle, error) {
	c.mu.Lock()
	if c.slots == nil {
		c.slots = map[instanceKey]*instanceSlot{}
	}
	slot := c.slots[key]
	if slot == nil {
		slot = &instanceSlot{turn: make(chan struct{}, 1)}
		c.slots[key] = slot
	}
	c.mu.Unlock()
	select {
	case slot.turn <- struct{}{}:
		defer func() { <-slot.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if made := c.lookup(key); made != nil {
		return made, nil
	}
	made, err := construct()
	c.mu.Lock()
	defer c.mu.Unlock()
	slot.made = made
	return made, err
}

func (m *Manager) codec(ctx context.Context, p *plan) (*stage.Handle, error) {
	key := instanceKey{role: sdk.RoleCodec, name: p.Codec, block: p.id.Type()}
	if made := m.instances.lookup(key); made != nil {
		return made, nil
	}
	return m.instances.fill(ctx, key, func() (*stage.Handle, error) {
		made, err := instantiate[sdk.Codec](ctx, m.registry, key.name, p.block.Conf)
		return made, locate(err, p.block, config.KeyCodec)
	})
}

func (m *Manager) serializer(ctx context.Context, p *plan) (*stage.Handle, error) {
	key := instanceKey{role: sdk.RoleSerializer, name: p.Serializer.Class, block: p.id.Type()}
	if p.Serializer.Settings != nil {
		key.block, key.settings = config.Other, fmt.Sprintf("%q", p.Serializer.Settings)
	}
	if made := m.instances.lookup(key); made != nil {
		return made, nil
	}
	return m.instances.fill(ctx, key, func() (*stage.Handle, error) {
		if p.Serializer.Settings != nil {
			return instantiate[sdk.Serializer](ctx, m.registry, key.name, sdk.NewConf(p.Serializer.Settings))
		}
		made, err := instantiate[sdk.Serializer](ctx, m.registry, key.name, p.block.Conf)
		return made, locate(err, p.block, config.KeySerializer)
	})
}

// instantiate looks behind the SDK's interfaces, whose streams have no context
// and cannot run a serializer and a codec as one.
func instantiate[T any](ctx context.Context, r *blockserde.Registry, class string, conf sdk.Conf) (*stage.Handle, error) {
	object, err := blockserde.Instantiate[T](ctx, r, class, conf)
	if err != nil {
		return nil, err
	}
	return any(object).(*stage.Handle), nil
}

// locate adds the file and line of the setting that caused an error: a bad
// value, or the class name under key.
func locate(err error, block config.Block, key string) error {
	if bad, ok := errors.AsType[*sdk.SettingError](err); ok && bad.Origin == "" {
		bad.Origin = block.Origin(bad.Key)
	}
	unknown, ok := errors.AsType[*blockserde.ResolveError](err)
	if ok && unknown.Name == block.Conf.Get(key, "") && block.Origin(key) != "" {
		return fmt.Errorf("%s: %w", block.Origin(key), err)
	}
	return err
}
