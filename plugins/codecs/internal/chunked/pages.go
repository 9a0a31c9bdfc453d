package chunked

import (
	"sync/atomic"

	"github.com/blockserde/blockserde/plugins/codecs/internal/pool"
)

const (
	pageSize = 32 << 10
	// maxFullPages is what a process's streams may hold together before they end
	// their chunks early, beyond the page that each is filling.
	maxFullPages = 48 << 20 / pageSize
)

var fullPages atomic.Int64

// pages collects a chunk in little more memory than it has bytes, so that
// thousands of streams can be open.
type pages struct {
	full []*pool.Buffer
	last *pool.Buffer
	size int
}

func (p *pages) add(b []byte) {
	for len(b) > 0 {
		used := p.size % pageSize
		n := min(len(b), pageSize-used)
		switch {
		case p.size == 0:
			p.last = pool.Get(n)
		case used == 0:
			fullPages.Add(1)
			p.full, p.last = append(p.full, p.last), pool.Get(pageSize)
		case used+n > cap(p.last.Bytes):
			grown := pool.Get(min(4*(used+n), pageSize))
			grown.Bytes = append(grown.Bytes, p.last.Bytes...)
			p.last.Release()
			p.last = grown
		}
		p.last.Bytes = append(p.last.Bytes, b[:n]...)
		p.size, b = p.size+n, b[n:]
	}
}

// join returns the bytes in one piece. Only release may follow.
func (p *pages) join() []byte {
	if p.size == 0 {
		return nil
	}
	if len(p.full) > 0 {
		whole := pool.Get(p.size)
		for _, page := range p.full {
			whole.Bytes = append(whole.Bytes, page.Bytes...)
		}
		whole.Bytes = append(whole.Bytes, p.last.Bytes...)
		p.release()
		p.last = whole
	}
	return p.last.Bytes
}

// crowded reports whether the chunk should end here, since the process holds so
// many unfinished ones.
func (p *pages) crowded() bool { return p.size%pageSize == 0 && fullPages.Load() >= maxFullPages }

func (p *pages) release() {
	if len(p.full) > 0 {
		fullPages.Add(-int64(len(p.full)))
	}
	for _, page := range p.full {
		page.Release()
	}
	p.last.Release()
	*p = pages{}
}
